#include "engine/core/dispatch.h"

#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/lifecycle.h"
#include "engine/core/observer.h"
#include "engine/core/offers.h"
#include "engine/core/runs.h"

#define EXPIRY_WORK 3
#define OFFER_WORK 5
#define EVENT_WORK 2
#define FREEING_WORK 3
#define RETURNING_WORK 5
#define REAPED_PER_TURN (TURN_WORK / FREEING_WORK)

/* Queues. These return false when out of memory. */

static bool take_due_timer(Transaction *transaction, Timer *timer, Work *work) {
    Queue *queue = transaction->queue;
    if (!transaction_reserve_step(transaction, timer))
        return false;
    if (timer->done)
        timer_cancel(transaction, &queue->scope, timer);
    else if (timer->has_delivery)
        run_time_out(transaction, delivery_of(queue, timer), work);
    else
        return expiry_begin(transaction, timer, work);
    return true;
}

/* Each observer costs about as much as an offer. */
static Work with_observers(const Queue *queue, Work work) {
    return work + (Work)queue->observer_count * OFFER_WORK;
}

static bool take_due(Transaction *transaction, Work work) {
    Queue *queue = transaction->queue;
    for (Timer *timer; work > 0 && (timer = scope_due(&queue->scope, &work));
         work -= with_observers(queue, EXPIRY_WORK))
        if (!take_due_timer(transaction, timer, &work))
            return false;
    scope_watch(&queue->scope);
    return true;
}

static bool offer_ready(Transaction *transaction, Work work) {
    Queue *queue = transaction->queue;
    for (; work > 0 && queue_may_offer(queue); work -= with_observers(queue, OFFER_WORK))
        if (!offer_next(transaction, &work))
            return false;
    return true;
}

void dispatch_queue(Queue *queue) {
    Scope *scope = &queue->scope;
    Transaction transaction = transaction_begin(scope);
    Work work = TURN_WORK / 2;
    transaction_touch(&transaction, queue);
    states_resume(queue, &work);
    timers_rearm(&transaction, scope, &work);
    if (history_trim(queue, (size_t)queue_settings(queue)->history))
        scope_wake(scope);
    bool had_memory = take_due(&transaction, TURN_WORK / 2);
    if (!offer_ready(&transaction, TURN_WORK) || !had_memory)
        scope_wait_for_memory(scope);
    transaction_commit(&transaction);
    if (queue_is_unused(queue) && queue->batch <= scope->engine->journal.synced_number)
        queue_free(queue);
}

/* Clients */

static void fire(Client *client, Timer *timer, Work *work) {
    Scope *scope = &client->scope;
    Event event = event_of(scope, timer, timer_take(timer, now_of(scope->engine)));
    event.last = timer_repeats(timer) && timer_is_over(timer);
    *work -= EVENT_WORK + catching_up_work(timer, event.expiry);
    send_expiry(client, &event, true);
    if (timer_is_over(timer)) {
        scope_mark_fired(scope, timer);
        return;
    }
    plan_count_event(timer_plan(timer));
    scope_arm_next(scope, timer, timer_next(timer));
}

/* Timers that can't be sent stay where they are, in order, and the lanes stay unwatched.
 * True if the work ran out first. */
static bool fire_due(Client *client, Work work) {
    Scope *scope = &client->scope;
    for (Timer *timer; work > 0 && (timer = scope_due(scope, &work));) {
        if (timer->id >= client->first_held_id ||
            !client->outlet->reserve(client->outlet, timer_data(timer).length))
            return false;
        fire(client, timer, &work);
    }
    scope_watch(scope);
    return work <= 0;
}

/* False when out of memory. */
static bool wind_up_one(Transaction *transaction, Subscription *subscription) {
    transaction_touch(transaction, subscription->queue);
    Delivery *delivery = LIST_FIRST(&subscription->held, Delivery, in_line);
    if (!delivery)
        subscription_close(subscription);
    else if (!transaction_reserve_step(transaction, delivery->timer))
        return false;
    else if (subscription->client->departure == GONE)
        run_abandon(transaction, delivery);
    else
        run_end(transaction, delivery, (RunResult){RELEASED, 0, SPAN(""), SPAN("")});
    return true;
}

/* A slice of handing back what a departing client holds. One that still reads goes on observing. */
static void wind_up(Transaction *transaction, Client *client, Work *work) {
    for (; *work > 0 && client->subscriptions.first; *work -= RETURNING_WORK)
        if (!wind_up_one(transaction, subscription_at(client->subscriptions.first)))
            return;
    bool is_gone = !client->outlet;
    for (; *work > 0 && is_gone && client->observers.first; *work -= RETURNING_WORK) {
        transaction_touch(transaction, observer_at(client->observers.first)->queue);
        observer_free(observer_at(client->observers.first));
    }
    if (client->subscriptions.first || (is_gone && client->observers.first))
        scope_wake(&client->scope);
}

static void free_slice(Client *client, Work work) {
    Scope *scope = &client->scope;
    if (scope->fired) {
        scope_reap(scope, REAPED_PER_TURN);
        work = 0;
    }
    for (Timer *timer; work > 0 && (timer = scope_walk(scope, &client->cursor));
         work -= FREEING_WORK) {
        timer_drop(scope, timer);
        scope->engine->timers_being_freed--;
    }
    if (!connection_is_empty(client)) {
        scope_wake(scope);
        return;
    }
    scope_finish(scope);
    table_free(&client->receipts);
    budget_free(&account_of_client(client)->memory, client,
                connection_size(client->group_count, client->alias_count));
}

void dispatch_client(Client *client) {
    Scope *scope = &client->scope;
    Transaction transaction = transaction_begin(scope);
    Work work = TURN_WORK;
    if (client->departure != STAYING)
        wind_up(&transaction, client, &work);
    transaction_commit(&transaction);
    if (!client->outlet) {
        free_slice(client, work);
        return;
    }
    timers_rearm(&transaction, scope, &work);
    /* Timers get their share even if the chores above used up the turn. */
    if (!fire_due(client, MAX(work, TURN_WORK / 4)))
        scope_reap(scope, REAPED_PER_TURN);
    if (scope->fired)
        scope_wake(scope);
}
