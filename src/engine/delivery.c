#include "engine/delivery.h"

#include <stdlib.h>
#include <sys/param.h>

#include "engine/engine.h"
#include "engine/lifecycle.h"
#include "engine/queue.h"
#include "engine/subscription.h"

#define FIRST_BACK_OFF SECOND
#define LONGEST_BACK_OFF HOUR

static const Now *now_of(const Queue *queue) {
    return engine_now(queue->scope.engine);
}

static void count(Queue *queue, Counter counter, uint64_t amount) {
    queue->scope.engine->counters[counter] += amount;
}

/* Finding */

Delivery *delivery_of(const Queue *queue, const Timer *timer) {
    if (!timer->owes)
        return NULL;
    const TableEntry *entry = table_seek(&queue->deliveries, timer_id_hash(timer->id));
    while (((Delivery *)slab_at(entry->ref))->timer != timer)
        entry++;
    return slab_at(entry->ref);
}

Delivery *delivery_next_replaced(const Queue *queue, Name name, const Delivery *previous) {
    int64_t key = (int64_t)name.hash;
    TreapNode *node =
        previous ? treap_next(&previous->by_name) : treap_lower_bound(&queue->replaced, key);
    for (; node && node->key == key; node = treap_next(node)) {
        Delivery *delivery = CONTAINER_OF(node, Delivery, by_name);
        if (span_equal(timer_name(delivery->timer), name.text))
            return delivery;
    }
    return NULL;
}

/* States */

void delivery_file(Queue *queue, Delivery *delivery) {
    Moment wake = delivery->owed.wait;
    if (delivery->owed.state == WAITING && !timer_is_over(delivery->timer)) {
        Moment next = timer_next(delivery->timer);
        if (moment_on(next, wake.clock, now_of(queue)) < wake.at)
            wake = next;
    }
    scope_file(&queue->scope, delivery->timer, wake);
}

static void enter(Queue *queue, Delivery *delivery, DeliveryState state, Moment wait) {
    if (!delivery->cancelled) {
        queue->depth[delivery->owed.state]--;
        queue->depth[state]++;
    }
    if (state != LEASED && delivery->holder)
        subscription_release(delivery);
    if (state == READY)
        list_append(&queue->ready, &delivery->in_line);
    else if (state != LEASED)
        list_remove(&delivery->in_line);
    delivery->owed.state = (uint8_t)state;
    delivery->owed.wait = wait;
    delivery_file(queue, delivery);
}

static Budget *budget_of(const Queue *queue, const Delivery *delivery) {
    return &scope_payer(&queue->scope, delivery->timer)->memory;
}

/* A reason is a courtesy: without memory for it, there is none. */
static void set_reason(Queue *queue, Delivery *delivery, Span reason) {
    if (delivery->reason)
        budget_refund(budget_of(queue, delivery), strlen(delivery->reason) + 1);
    free(delivery->reason);
    delivery->reason = reason.length ? strndup(reason.bytes, reason.length) : NULL;
    if (delivery->reason)
        budget_charge(budget_of(queue, delivery), strlen(delivery->reason) + 1);
}

static Delivery *delivery_new(Queue *queue, Timer *timer) {
    Delivery *delivery = slab_alloc(sizeof *delivery);
    if (!delivery)
        return NULL;
    if (!table_insert(&queue->deliveries, timer_id_hash(timer->id), slab_ref(delivery))) {
        slab_free(delivery);
        return NULL;
    }
    *delivery = (Delivery){.timer = timer, .owed.state = READY};
    list_init(&delivery->in_line);
    queue->depth[READY]++;
    return delivery;
}

static void withdraw(Queue *queue, Delivery *delivery) {
    queue->depth[delivery->owed.state]--;
    if (delivery->owed.replaced)
        treap_remove(&queue->replaced, &delivery->by_name);
}

void delivery_free(Queue *queue, Delivery *delivery) {
    if (delivery->holder)
        subscription_release(delivery);
    if (!delivery->cancelled)
        withdraw(queue, delivery);
    list_remove(&delivery->in_line);
    set_reason(queue, delivery, SPAN(""));
    table_remove(&queue->deliveries, timer_id_hash(delivery->timer->id), slab_ref(delivery));
    delivery->timer->owes = false;
    slab_free(delivery);
}

void delivery_mark_cancelled(Queue *queue, Delivery *delivery) {
    withdraw(queue, delivery);
    delivery->cancelled = true;
}

void delivery_mark_replaced(Queue *queue, Delivery *delivery) {
    Name name = scope_name(&queue->scope, timer_name(delivery->timer));
    delivery->owed.replaced = true;
    treap_insert(&queue->replaced, &delivery->by_name, (int64_t)name.hash);
}

/* When an expiry that has not been offered becomes too late. */
static Moment staleness(const Queue *queue, const Delivery *delivery, Clock clock) {
    const Plan *plan = timer_plan(delivery->timer);
    if (!plan || !plan->options.max_late || delivery->owed.offered)
        return NO_MOMENT;
    Moment stale = {delivery->owed.expiry.due + plan->options.max_late + 1, WALL};
    return (Moment){moment_on(stale, clock, now_of(queue)), clock};
}

/* Makes the Delivery stand for the timer's expiries that have passed. Keeps its place in line. */
static void take_expiry(Queue *queue, Delivery *delivery) {
    Timer *timer = delivery->timer;
    Clock clock = timer_next(timer).clock;
    delivery->owed.expiry = timer_take(timer, now_of(queue));
    delivery->owed.attempts = 0;
    delivery->owed.offered = false;
    timer->owes = true;
    set_reason(queue, delivery, SPAN(""));
    Moment stale = staleness(queue, delivery, clock);
    if (delivery->owed.state == READY && list_linked(&delivery->in_line)) {
        delivery->owed.wait = stale;
        delivery_file(queue, delivery);
    } else {
        enter(queue, delivery, READY, stale);
    }
}

bool delivery_begin(Queue *queue, Timer *timer, Work *work) {
    Delivery *delivery = delivery_new(queue, timer);
    if (!delivery)
        return false;
    take_expiry(queue, delivery);
    *work -= timer_catch_up_work(timer, delivery->owed.expiry);
    return true;
}

Delivery *delivery_restore(Queue *queue, Timer *timer, const Owed *owed, Span reason) {
    Delivery *delivery = delivery_new(queue, timer);
    if (!delivery)
        return NULL;
    timer->owes = true;
    delivery->owed = *owed;
    delivery->owed.state = READY;
    set_reason(queue, delivery, reason);
    if (owed->replaced)
        delivery_mark_replaced(queue, delivery);
    if (owed->state == WAITING || owed->state == FAILED)
        enter(queue, delivery, owed->state, owed->state == WAITING ? owed->wait : NO_MOMENT);
    else
        enter(queue, delivery, READY, staleness(queue, delivery, owed->wait.clock));
    return delivery;
}

/* Endings */

/* Has the next event count this expiry, and those that it stood for, as missed. */
static void carry_missed(const Delivery *delivery) {
    if (timer_repeats(delivery->timer))
        plan_add_missed(timer_plan(delivery->timer), delivery->owed.expiry.missed + 1);
}

/* The timer is done with this expiry, and goes on to its next if there is one. */
static void move_on(Queue *queue, Delivery *delivery, bool is_final, Urgency urgency) {
    Timer *timer = delivery->timer;
    if (is_final) {
        journal_delete(queue, timer);
        timer_drop(&queue->scope, timer);
        return;
    }
    /* All that a replaced timer has left lies in the past, and only a Delivery keeps its name. */
    if (delivery->owed.replaced) {
        take_expiry(queue, delivery);
    } else {
        delivery_free(queue, delivery);
        scope_file_next(&queue->scope, timer);
    }
    journal_progress(queue, timer, urgency);
}

/* Once the holder of a cancelled timer's Delivery lets go, in whatever way, nothing is left. */
static bool bury_if_cancelled(Queue *queue, Delivery *delivery) {
    Timer *timer = delivery->timer;
    if (!delivery->cancelled)
        return false;
    delivery_free(queue, delivery);
    scope_discard(&queue->scope, timer);
    return true;
}

void delivery_acknowledge(Queue *queue, Delivery *delivery) {
    count(queue, COUNT_ACKED, 1);
    if (bury_if_cancelled(queue, delivery))
        return;
    bool is_final = timer_is_over(delivery->timer);
    if (!is_final)
        plan_count_event(timer_plan(delivery->timer));
    move_on(queue, delivery, is_final, PROMPTLY);
}

void delivery_fold(Queue *queue, Delivery *delivery, Work *work) {
    Timer *timer = delivery->timer;
    bool announced_as_last = delivery->owed.offered && timer_is_over(timer);
    if (!announced_as_last && moment_has_passed(timer_next(timer), now_of(queue))) {
        carry_missed(delivery);
        take_expiry(queue, delivery);
        *work -= timer_catch_up_work(timer, delivery->owed.expiry);
    }
}

bool delivery_freshen(Queue *queue, Delivery *delivery, Work *work) {
    Timer *timer = delivery->timer;
    delivery_fold(queue, delivery, work);
    if (!moment_has_passed(delivery->owed.wait, now_of(queue)))
        return true;
    count(queue, COUNT_SKIPPED, 1);
    carry_missed(delivery);
    /* `count` counts acknowledged events, so a skip doesn't use one up. */
    move_on(queue, delivery, timer_next(timer).at == NEVER, EVENTUALLY);
    return false;
}

/* Offers and retries */

void delivery_lease(Queue *queue, Delivery *delivery, Moment end) {
    enter(queue, delivery, LEASED, end);
}

void delivery_wait(Queue *queue, Delivery *delivery, Moment time) {
    enter(queue, delivery, WAITING, time);
}

static Micros back_off(uint32_t attempts) {
    return attempts > 20 ? LONGEST_BACK_OFF
                         : MIN(FIRST_BACK_OFF << attempts >> 1, LONGEST_BACK_OFF);
}

/* Deals with a Delivery that has had all its attempts. */
static bool give_up_if_spent(Queue *queue, Delivery *delivery) {
    const Plan *plan = timer_plan(delivery->timer);
    uint32_t allowed =
        plan && plan->options.max_attempts ? plan->options.max_attempts : DEFAULT_MAX_ATTEMPTS;
    if (delivery->owed.attempts < allowed)
        return false;
    if (timer_is_over(delivery->timer)) {
        count(queue, COUNT_FAILED, 1);
        enter(queue, delivery, FAILED, NO_MOMENT);
        journal_progress(queue, delivery->timer, PROMPTLY);
    } else {
        carry_missed(delivery);
        move_on(queue, delivery, false, PROMPTLY);
    }
    return true;
}

void delivery_retry(Queue *queue, Delivery *delivery, Micros wait, Span reason) {
    if (bury_if_cancelled(queue, delivery))
        return;
    count(queue, COUNT_RETRIED, 1);
    set_reason(queue, delivery, reason);
    if (give_up_if_spent(queue, delivery))
        return;
    delivery_wait(
        queue, delivery,
        moment_after(wait == NEVER ? back_off(delivery->owed.attempts) : wait, now_of(queue)));
    journal_progress(queue, delivery->timer, PROMPTLY);
}

static void reclaim(Queue *queue, Delivery *delivery, Span reason) {
    count(queue, COUNT_RETRIED, 1);
    set_reason(queue, delivery, reason);
    if (give_up_if_spent(queue, delivery))
        return;
    Micros wait = delivery->owed.attempts > 1 ? back_off(delivery->owed.attempts) : 0;
    delivery_wait(queue, delivery, moment_after(wait, now_of(queue)));
    journal_progress(queue, delivery->timer, EVENTUALLY);
}

void delivery_reclaim(Queue *queue, Delivery *delivery, bool counts_as_attempt) {
    if (bury_if_cancelled(queue, delivery))
        return;
    if (counts_as_attempt) {
        reclaim(queue, delivery, SPAN("the subscriber disconnected"));
        return;
    }
    delivery->owed.attempts--;
    enter(queue, delivery, READY, NO_MOMENT);
    journal_progress(queue, delivery->timer, EVENTUALLY);
}

void delivery_time_out(Queue *queue, Delivery *delivery, Work *work) {
    if (delivery->owed.state == WAITING)
        enter(queue, delivery, READY, staleness(queue, delivery, WALL));
    else if (delivery->owed.state == READY)
        delivery_freshen(queue, delivery, work);
    else if (!bury_if_cancelled(queue, delivery))
        reclaim(queue, delivery, SPAN("the lease lapsed"));
}
