#include "engine/core/offers.h"

#include <sys/param.h>

#include "engine/core/observer.h"
#include "engine/core/runs.h"

static void hold_for_reclaim(Queue *queue, Delivery *delivery) {
    Engine *engine = queue->scope.engine;
    list_append(&queue->reclaimable, &delivery->in_line);
    task_wake_at(&engine->turns, &queue->scope.task, engine->reclaim_until);
}

/* Takes it out of line, and returns true, if another of its name is running or may be. */
static bool yield_to_predecessor(Queue *queue, Delivery *delivery) {
    if (!delivery_may_have_predecessors(queue, delivery))
        return false;
    Name name = delivery_name(queue, delivery);
    const Delivery *older = predecessor_next(queue, name, PREDECESSOR_MERGEABLE, NULL);
    if (older && delivery_is_reclaimable(queue, older)) {
        hold_for_reclaim(queue, delivery);
        return true;
    }
    if (!name_running(queue, name))
        return false;
    list_remove(&delivery->in_line);
    state_set_blocked(queue, delivery, true);
    return true;
}

/*
 * Which expiry is the last of a `count` depends on when it is offered. Were that lost in a crash,
 * the last event would come again with another deadline. True if it must first reach the disk.
 */
static bool fix_last_expiry(Transaction *transaction, Delivery *delivery) {
    Timer *timer = delivery->timer;
    if (!timer->durable || delivery->owed.offered || !delivery_is_last(delivery) ||
        timer_next(timer).at == NEVER)
        return false;
    expiry_make_firm(transaction->queue, delivery);
    state_await_record(transaction->queue, delivery);
    transaction_progress(transaction, timer, PROMPTLY);
    return true;
}

static bool take_lease(Queue *queue, Delivery *delivery, Subscription *subscription) {
    if (!subscription_hold(subscription, delivery, queue->scope.engine->ids.next++))
        return false;
    state_announce(queue, delivery);
    state_enter(queue, delivery, LEASED, subscription_lease_end(subscription));
    return true;
}

static void send_offer(Transaction *transaction, Delivery *delivery) {
    Queue *queue = transaction->queue;
    OwedExpiry *owed = &delivery->owed;
    Event event = event_of(&queue->scope, delivery->timer, owed->expiry);
    event.queue = queue_address(queue);
    event.last = timer_repeats(delivery->timer) && delivery_is_last(delivery);
    event.receipt = delivery->receipt;
    event.attempt = ++owed->attempts;
    expiry_forget_former_id(queue, delivery);
    send_expiry(delivery->subscription->client, &event, !owed->offered || delivery->is_uncounted);
    owed->offered = true;
    delivery->is_uncounted = false;
    queue_note_offer(queue);
    observers_tell(queue, delivery, OFFERED, SPAN(""));
    transaction_progress(transaction, delivery->timer, EVENTUALLY);
}

/* False if it has left the line. */
static bool prepare_offer(Transaction *transaction, Delivery *delivery, Work *work) {
    Queue *queue = transaction->queue;
    if (delivery_is_reclaimable(queue, delivery)) {
        hold_for_reclaim(queue, delivery);
        return false;
    }
    if (yield_to_predecessor(queue, delivery) || expiry_merge(transaction, delivery) ||
        !run_fold_or_skip(transaction, delivery, work))
        return false;
    if (!state_awaits_sync(queue, delivery) && !fix_last_expiry(transaction, delivery))
        return true;
    state_hold_until_sync(queue, delivery);
    return false;
}

bool offer_next(Transaction *transaction, Work *work) {
    Queue *queue = transaction->queue;
    Delivery *delivery = CONTAINER_OF(queue->ready.next, Delivery, in_line);
    Subscription *taker = CONTAINER_OF(queue->with_credit.next, Subscription, in_line);
    if (!transaction_reserve_step(transaction, delivery->timer))
        return false;
    if (!prepare_offer(transaction, delivery, work) ||
        !subscription_has_room(taker, delivery->timer))
        return true;
    if (!take_lease(queue, delivery, taker))
        return false;
    send_offer(transaction, delivery);
    return true;
}

/* A crash has lost the record of an offer, or of a fold before it. */
static bool is_later_expiry(const Queue *queue, const Delivery *delivery, const Now *then) {
    const Timer *timer = delivery->timer;
    if (!timer_repeats(timer) || !delivery_is_reclaimable(queue, delivery) ||
        then->on[WALL] > wall_of(queue->scope.engine) ||
        !moment_has_passed(timer_next(timer), then))
        return false;
    Plan copy = *timer_plan(timer);
    return plan_take(&copy, then).due == then->on[WALL];
}

bool offer_can_reclaim(const Queue *queue, const Delivery *delivery, Micros due) {
    const Engine *engine = queue->scope.engine;
    const OwedExpiry *owed = &delivery->owed;
    Now then = now_at((Moment){due, WALL}, now_of(engine));
    const Delivery *running =
        delivery->timer->name_length ? name_running(queue, delivery_name(queue, delivery)) : NULL;
    if (owed->state == FAILED || (running && running != delivery))
        return false;
    if (due != owed->expiry.due)
        return !delivery->subscription && is_later_expiry(queue, delivery, &then);
    return owed->offered || delivery->timer->id < engine->ids.first;
}

bool offer_reclaim(Transaction *transaction, Delivery *delivery, Subscription *subscription,
                   Micros due) {
    Queue *queue = transaction->queue;
    if (due != delivery->owed.expiry.due) {
        Now then = now_at((Moment){due, WALL}, now_in(queue));
        expiry_carry_missed(delivery);
        expiry_take(queue, delivery, &then, &(Work){0});
    }
    /* The run's start if that was stored, and else a time shortly before it. */
    Micros started = MAX(delivery->since, MIN(due, wall_of(transaction->engine)));
    if (!take_lease(queue, delivery, subscription))
        return false;
    delivery->since = started;
    delivery->owed.attempts = MAX(delivery->owed.attempts, 1);
    delivery->owed.offered = true;
    delivery_set_reason(queue, delivery, SPAN(""));
    transaction_progress(transaction, delivery->timer, EVENTUALLY);
    return true;
}
