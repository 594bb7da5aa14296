#include "engine/core/expiries.h"

#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/observer.h"

/* A name has at most one to absorb, unless crashes have come in between. */
#define MOST_MERGED 3

void expiry_make_firm(Queue *queue, Delivery *delivery) {
    if (delivery->owed.offered || delivery->owed.state != READY)
        return;
    delivery->owed.offered = delivery->is_uncounted = true;
    delivery->owed.wait = NO_MOMENT;
    state_rearm(queue, delivery);
}

/* Merging */

static bool can_merge(const Queue *queue, const Delivery *delivery) {
    return delivery && (delivery->owed.state == READY || delivery->owed.state == WAITING) &&
           !delivery_is_reclaimable(queue, delivery);
}

/* The first of the name that the newest could absorb, and that newest one; or NULL. */
static Delivery *find_merge(const Queue *queue, Name name, Delivery **newest) {
    const Timer *holder = scope_find_name(&queue->scope, name);
    Delivery *older = NULL;
    *newest = holder ? delivery_of(queue, holder) : NULL;
    if (!can_merge(queue, *newest))
        *newest = NULL;
    for (Delivery *old = NULL;
         !older && (old = predecessor_next(queue, name, PREDECESSOR_MERGEABLE, old));) {
        if (!can_merge(queue, old))
            continue;
        bool is_newest = !*newest || old->timer->id > (*newest)->timer->id;
        older = is_newest ? *newest : old;
        *newest = is_newest ? old : *newest;
        /* A crash would then lose an expiry that was promised to survive one. */
        if (older && older->timer->durable && !(*newest)->timer->durable)
            older = NULL;
    }
    return older;
}

bool expiry_merge(Transaction *transaction, const Delivery *delivery) {
    Queue *queue = transaction->queue;
    if (!delivery_may_have_predecessors(queue, delivery))
        return false;
    Name name = delivery_name(queue, delivery);
    int merged = 0;
    Delivery *newest;
    Delivery *older;
    for (; merged < MOST_MERGED && (older = find_merge(queue, name, &newest)); merged++) {
        Expiry *expiry = &newest->owed.expiry;
        /* An import can bring in the very expiry that is here already. */
        if (!newest->is_restored || older->owed.expiry.due != expiry->due)
            missed_add(&expiry->missed, older->owed.expiry.missed + 1);
        if (newest->owed.state == READY && older->owed.state == READY)
            newest->since = MIN(newest->since, older->since);
        if (timer_option(newest->timer, OPTION_MAX_LATE) &&
            (older->owed.offered || !timer_option(older->timer, OPTION_MAX_LATE)))
            expiry_make_firm(queue, newest);
        name.text = timer_name(newest->timer);
        transaction_progress(transaction, newest->timer, EVENTUALLY);
        timer_end(transaction, older->timer);
    }
    return merged > 0;
}

void expiry_supersede(Transaction *transaction, Delivery *delivery) {
    Queue *queue = transaction->queue;
    if (timer_repeats(delivery->timer))
        plan_stop(timer_plan(delivery->timer), now_in(queue));
    delivery->owed.replaced = delivery->owed.mergeable = true;
    delivery_reindex(queue, delivery);
    state_rearm(queue, delivery);
    transaction_progress(transaction, delivery->timer, PROMPTLY);
    expiry_merge(transaction, delivery);
}

/* Expiring */

void expiry_forget_former_id(Queue *queue, Delivery *delivery) {
    delivery->owed.former_id = 0;
    if (delivery->is_inherited)
        delivery_reindex(queue, delivery);
}

/* Makes the Delivery stand for another expiry. A READY one keeps its place in line. */
static void begin_expiry(Queue *queue, Delivery *delivery, Expiry expiry, Clock clock) {
    OwedExpiry *owed = &delivery->owed;
    bool is_placed = owed->state == READY && delivery->timer->has_delivery;
    owed->expiry = expiry;
    owed->attempts = 0;
    expiry_forget_former_id(queue, delivery);
    owed->offered = owed->extra = delivery->is_uncounted = false;
    delivery->timer->has_delivery = delivery->is_unannounced = true;
    delivery_set_reason(queue, delivery, SPAN(""));
    if (!is_placed) {
        state_enter(queue, delivery, READY, state_staleness(queue, delivery, clock));
        return;
    }
    owed->wait = state_staleness(queue, delivery, clock);
    state_rearm(queue, delivery);
    if (!state_awaits_sync(queue, delivery))
        state_announce(queue, delivery);
}

/* The last leader may have offered it, and the record of that been lost. It must then get the same
 * `due` again, although this leader's wall clock differs. */
static Micros former_lead(const Queue *queue, const Timer *timer) {
    const Engine *engine = queue->scope.engine;
    if (!engine->former_lead || timer->id >= engine->ids.first)
        return 0;
    Moment next = timer_next(timer);
    return next.clock == ELAPSED && next.at <= engine->started ? engine->former_lead : 0;
}

void expiry_take(Queue *queue, Delivery *delivery, const Now *now, Work *work) {
    Timer *timer = delivery->timer;
    Clock clock = timer_next(timer).clock;
    Micros lead = former_lead(queue, timer);
    Expiry expiry = timer_take(timer, now);
    expiry.due += lead;
    *work -= catching_up_work(timer, expiry);
    begin_expiry(queue, delivery, expiry, clock);
}

void expiry_take_extra(Queue *queue, Delivery *delivery) {
    begin_expiry(queue, delivery, (Expiry){wall_of(queue->scope.engine), 0}, ELAPSED);
    delivery->owed.extra = true;
    delivery->owed.again = false;
    state_await_record(queue, delivery);
    state_rearm(queue, delivery);
}

bool expiry_begin(Transaction *transaction, Timer *timer, Work *work) {
    Queue *queue = transaction->queue;
    Micros due = moment_on(timer_next(timer), WALL, now_in(queue)) + former_lead(queue, timer);
    Delivery *delivery = state_new(queue, timer, due);
    if (!delivery)
        return false;
    /* Any of those that have passed may be the one that a worker is running. */
    Now now = delivery_is_reclaimable(queue, delivery) ? now_at(timer_next(timer), now_in(queue))
                                                       : *now_in(queue);
    expiry_take(queue, delivery, &now, work);
    expiry_merge(transaction, delivery);
    return true;
}

bool expiry_begin_extra(Transaction *transaction, Timer *timer) {
    Queue *queue = transaction->queue;
    Delivery *delivery = state_new(queue, timer, wall_of(transaction->engine));
    if (!delivery)
        return false;
    expiry_take_extra(queue, delivery);
    expiry_merge(transaction, delivery);
    return true;
}

void expiry_inherit(Queue *queue, Timer *timer, Timer *successor) {
    Delivery *delivery = delivery_of(queue, timer);
    if (!delivery)
        return;
    OwedExpiry *owed = &delivery->owed;
    if (successor->id != timer->id) {
        owed->again |= owed->state == LEASED && !delivery_is_last(delivery) &&
                       scope_is_overdue(&queue->scope, timer);
        owed->former_id = owed->former_id ? owed->former_id : timer->id;
        owed->extra = true;
    }
    delivery_move(queue, delivery, successor);
    delivery_reindex(queue, delivery);
    if (owed->state == READY)
        owed->wait = state_staleness(queue, delivery, owed->wait.clock);
    state_rearm(queue, delivery);
}

void expiry_count_failure(Queue *queue, Timer *timer) {
    queue->scope.engine->counters[COUNT_FAILED]++;
    if (timer_repeats(timer))
        scope_set_failing(&queue->scope, timer,
                          MIN(timer_plan(timer)->failing, MOST_ATTEMPTS - 1) + 1);
}

void expiry_carry_missed(const Delivery *delivery) {
    if (timer_repeats(delivery->timer))
        missed_add(&timer_plan(delivery->timer)->missed,
                   delivery->owed.expiry.missed + !delivery->owed.extra);
}

void expiry_fold(Transaction *transaction, Delivery *delivery, Work *work) {
    Queue *queue = transaction->queue;
    Timer *timer = delivery->timer;
    if (!timer_repeats(timer) || (delivery->owed.offered && delivery_is_last(delivery)) ||
        delivery_is_reclaimable(queue, delivery) || !scope_is_overdue(&queue->scope, timer))
        return;
    bool has_failed = delivery->owed.attempts && history_give_up(timer, delivery->owed.expiry.due);
    if (has_failed) {
        expiry_count_failure(queue, timer);
        observers_tell(queue, delivery, GIVEN_UP, history_summary(timer).failure);
    }
    expiry_carry_missed(delivery);
    expiry_take(queue, delivery, now_in(queue), work);
    if (has_failed)
        transaction_progress(transaction, timer, EVENTUALLY);
}
