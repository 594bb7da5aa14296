#include "engine/core/states.h"

#include <assert.h>
#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/observer.h"

#define RESUMING_WORK 1

/* Lines */

bool state_awaits_sync(const Queue *queue, const Delivery *delivery) {
    const Engine *engine = queue->scope.engine;
    return (delivery->timer->gated && delivery->timer->id >= engine->ids.confirmed) ||
           delivery->awaited > engine->journal.synced_number;
}

void state_hold_until_sync(Queue *queue, Delivery *delivery) {
    list_append(&queue->unconfirmed, &delivery->in_line);
    journal_wake_on_sync(&queue->scope.engine->journal, &queue->scope.task, WAITING_QUEUE);
}

void state_await_record(Queue *queue, Delivery *delivery) {
    if (delivery->timer->durable && delivery->owed.state == READY)
        delivery->awaited = queue->scope.engine->journal.open_number;
}

void state_announce(Queue *queue, Delivery *delivery) {
    if (delivery->is_unannounced)
        observers_tell(queue, delivery, EXPIRED, SPAN(""));
    delivery->is_unannounced = false;
}

static void line_up(Queue *queue, Delivery *delivery) {
    if (state_awaits_sync(queue, delivery) ||
        (delivery->timer->gated && delivery->is_unannounced && !list_empty(&queue->unconfirmed))) {
        state_hold_until_sync(queue, delivery);
        return;
    }
    list_append(&queue->ready, &delivery->in_line);
    state_announce(queue, delivery);
}

void states_resume(Queue *queue, Work *work) {
    Engine *engine = queue->scope.engine;
    if (elapsed_of(engine) >= engine->reclaim_until)
        list_splice_front(&queue->ready, &queue->reclaimable);
    else if (!list_empty(&queue->reclaimable))
        task_wake_at(&engine->turns, &queue->scope.task, engine->reclaim_until);
    for (Delivery *first; (first = LIST_FIRST(&queue->unconfirmed, Delivery, in_line));) {
        if (state_awaits_sync(queue, first)) {
            journal_wake_on_sync(&engine->journal, &queue->scope.task, WAITING_QUEUE);
            return;
        }
        if ((*work -= RESUMING_WORK) < 0) {
            scope_wake(&queue->scope);
            return;
        }
        list_append(&queue->ready, &first->in_line);
        state_announce(queue, first);
    }
}

void state_set_blocked(Queue *queue, Delivery *delivery, bool is_blocked) {
    queue->blocked_count += (size_t)(is_blocked - delivery->is_blocked);
    delivery->is_blocked = is_blocked;
    delivery_reindex(queue, delivery);
}

static void unblock(Queue *queue, Delivery *delivery) {
    if (!delivery || !delivery->is_blocked)
        return;
    state_set_blocked(queue, delivery, false);
    line_up(queue, delivery);
}

/* Once none of the name is running, those that waited for that get back in line. */
static void unblock_name(Queue *queue, const Timer *timer) {
    if (!queue->blocked_count || !timer->name_length)
        return;
    Name name = scope_name(&queue->scope, timer_name(timer));
    if (name_running(queue, name))
        return;
    unblock(queue, predecessor_next(queue, name, PREDECESSOR_BLOCKED, NULL));
    for (Delivery *next, *old = predecessor_next(queue, name, PREDECESSOR_MERGEABLE, NULL); old;
         old = next) {
        next = predecessor_next(queue, name, PREDECESSOR_MERGEABLE, old);
        unblock(queue, old);
    }
    const Timer *holder = scope_find_name(&queue->scope, name);
    unblock(queue, holder ? delivery_of(queue, holder) : NULL);
}

void state_rearm(Queue *queue, Delivery *delivery) {
    Moment wake = delivery->owed.wait;
    DeliveryState state = delivery->owed.state;
    if ((state == WAITING || (state == READY && queue->observer_count)) &&
        !delivery_is_last(delivery))
        wake = moment_earlier(wake, timer_next(delivery->timer), now_in(queue));
    /* Until it can't be reclaimed any more, it is neither folded nor skipped. */
    Micros reclaim_until = queue->scope.engine->reclaim_until;
    if (state == READY && delivery_is_reclaimable(queue, delivery) &&
        moment_on(wake, ELAPSED, now_in(queue)) < reclaim_until)
        wake = (Moment){reclaim_until, ELAPSED};
    scope_arm(&queue->scope, delivery->timer, wake);
}

/* States */

/* `sign` is 1, or -1 to take it out of the counts. */
static void count_state(Queue *queue, const Delivery *delivery, int sign) {
    const OwedExpiry *owed = &delivery->owed;
    size_t live = delivery->is_cancelled ? 0 : (size_t)sign;
    queue->depth[owed->state] += live;
    queue->unmergeable_count += live * (owed->replaced && !owed->mergeable);
    queue->running += (size_t)sign * (owed->state == LEASED);
}

void state_enter(Queue *queue, Delivery *delivery, DeliveryState state, Moment wait) {
    assert(state == LEASED || !delivery->is_cancelled);
    if (state != LEASED && delivery->subscription)
        subscription_release(delivery);
    if (state != delivery->owed.state)
        delivery->since = wall_of(queue->scope.engine);
    count_state(queue, delivery, -1);
    delivery->owed.state = (uint8_t)state;
    delivery->owed.wait = wait;
    count_state(queue, delivery, 1);
    if (delivery->is_blocked || delivery->is_indexed)
        state_set_blocked(queue, delivery, false);
    if (state == READY)
        line_up(queue, delivery);
    else if (!delivery->subscription)
        list_remove(&delivery->in_line);
    state_rearm(queue, delivery);
    unblock_name(queue, delivery->timer);
}

void state_cancel_lease(Queue *queue, Delivery *delivery) {
    count_state(queue, delivery, -1);
    delivery->is_cancelled = true;
    count_state(queue, delivery, 1);
    delivery_reindex(queue, delivery);
}

Moment state_staleness(const Queue *queue, const Delivery *delivery, Clock clock) {
    Micros max_late = timer_option(delivery->timer, OPTION_MAX_LATE);
    if (!max_late || delivery->owed.offered)
        return NO_MOMENT;
    return moment_to((Moment){delivery->owed.expiry.due + max_late + 1, WALL}, clock,
                     now_in(queue));
}

Delivery *state_new(Queue *queue, Timer *timer, Micros due) {
    const Engine *engine = queue->scope.engine;
    Delivery *delivery = delivery_new(queue, timer);
    if (delivery) {
        delivery->since = timer->id < engine->ids.first ? due : wall_of(engine);
        count_state(queue, delivery, 1);
    }
    return delivery;
}

Delivery *state_restore(Queue *queue, Timer *timer, const TimerImage *image) {
    const OwedExpiry *owed = &image->owed;
    Delivery *delivery = state_new(queue, timer, owed->expiry.due);
    if (!delivery)
        return NULL;
    timer->has_delivery = delivery->is_restored = true;
    count_state(queue, delivery, -1);
    delivery->owed = *owed;
    delivery->owed.state = READY;
    count_state(queue, delivery, 1);
    delivery_set_reason(queue, delivery, image->reason);
    delivery_reindex(queue, delivery);
    if (owed->state == WAITING || owed->state == FAILED)
        state_enter(queue, delivery, owed->state, owed->state == WAITING ? owed->wait : NO_MOMENT);
    else
        state_enter(queue, delivery, READY, state_staleness(queue, delivery, owed->wait.clock));
    if (image->started)
        delivery->since = MIN(image->started, wall_of(queue->scope.engine));
    return delivery;
}

void state_remove(Queue *queue, Delivery *delivery) {
    Timer *timer = delivery->timer;
    if (delivery->subscription)
        subscription_release(delivery);
    count_state(queue, delivery, -1);
    queue->blocked_count -= delivery->is_blocked;
    delivery_free(queue, delivery);
    unblock_name(queue, timer);
}

void timer_drop(Scope *scope, Timer *timer) {
    Delivery *delivery = timer->has_delivery ? delivery_of(queue_of(scope), timer) : NULL;
    if (!delivery || !delivery->is_cancelled)
        scope_unindex(scope, timer);
    if (delivery)
        state_remove(queue_of(scope), delivery);
    history_unpin(timer);
    scope_discard(scope, timer);
}

void timer_end(Transaction *transaction, Timer *timer) {
    transaction_delete(transaction, timer);
    timer_drop(&transaction->queue->scope, timer);
}
