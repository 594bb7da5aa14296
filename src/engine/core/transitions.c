#include "engine/core/transitions.h"

#include <assert.h>
#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/observer.h"

#define RESUMING_WORK 1

/* A name has at most one to absorb, unless crashes have come in between. */
#define MOST_MERGED 3

/* A payload above this is worth a new record when only the name needs remembering. */
#define SMALL_PAYLOAD 64

static const Now *now_in(const Queue *queue) {
    return now_of(queue->scope.engine);
}

static void count(Queue *queue, Counter counter) {
    queue->scope.engine->counters[counter]++;
}

/* Places: the queue's lists and counts, and the timer's entry */

static bool awaits_sync(const Queue *queue, const Delivery *delivery) {
    const Engine *engine = queue->scope.engine;
    return (delivery->timer->gated && delivery->timer->id >= engine->ids.confirmed) ||
           delivery->awaited > engine->journal.synced_number;
}

static void hold_until_sync(Queue *queue, Delivery *delivery) {
    list_append(&queue->unconfirmed, &delivery->in_line);
    journal_wake_on_sync(&queue->scope.engine->journal, &queue->scope.task, WAITING_QUEUE);
}

void transition_await_record(Queue *queue, Delivery *delivery) {
    if (delivery->timer->durable && delivery->owed.state == READY)
        delivery->awaited = queue->scope.engine->journal.open_number;
}

static void announce(Queue *queue, Delivery *delivery) {
    if (delivery->is_unannounced)
        observers_tell(queue, delivery, EXPIRED, SPAN(""));
    delivery->is_unannounced = false;
}

static void line_up(Queue *queue, Delivery *delivery) {
    if (awaits_sync(queue, delivery) ||
        (delivery->timer->gated && delivery->is_unannounced && !list_empty(&queue->unconfirmed))) {
        hold_until_sync(queue, delivery);
        return;
    }
    list_append(&queue->ready, &delivery->in_line);
    announce(queue, delivery);
}

void transitions_resume(Queue *queue, Work *work) {
    Engine *engine = queue->scope.engine;
    if (elapsed_of(engine) >= engine->reclaim_until)
        list_splice_front(&queue->ready, &queue->reclaimable);
    for (Delivery *first; (first = LIST_FIRST(&queue->unconfirmed, Delivery, in_line));) {
        if (awaits_sync(queue, first)) {
            journal_wake_on_sync(&engine->journal, &queue->scope.task, WAITING_QUEUE);
            return;
        }
        if ((*work -= RESUMING_WORK) < 0) {
            scope_wake(&queue->scope);
            return;
        }
        list_append(&queue->ready, &first->in_line);
        announce(queue, first);
    }
}

static void set_blocked(Queue *queue, Delivery *delivery, bool is_blocked) {
    queue->blocked_count += (size_t)(is_blocked - delivery->is_blocked);
    delivery->is_blocked = is_blocked;
    delivery_reindex(queue, delivery);
}

static void unblock(Queue *queue, Delivery *delivery) {
    if (!delivery || !delivery->is_blocked)
        return;
    set_blocked(queue, delivery, false);
    line_up(queue, delivery);
}

/* Once none of the name is running, those that waited for that get back in line. */
static void unblock_name(Queue *queue, const Timer *timer) {
    if (!queue->blocked_count || !timer->name_length)
        return;
    Name name = scope_name(&queue->scope, timer_name(timer));
    if (name_running(queue, name))
        return;
    unblock(queue, namesake_next(queue, name, NAMESAKE_BLOCKED, NULL));
    for (Delivery *next, *old = namesake_next(queue, name, NAMESAKE_MERGEABLE, NULL); old;
         old = next) {
        next = namesake_next(queue, name, NAMESAKE_MERGEABLE, old);
        unblock(queue, old);
    }
    const Timer *holder = scope_find_name(&queue->scope, name);
    unblock(queue, holder ? delivery_of(queue, holder) : NULL);
}

void transition_refile(Queue *queue, Delivery *delivery) {
    Moment wake = delivery->owed.wait;
    DeliveryState state = delivery->owed.state;
    if ((state == WAITING || (state == READY && queue->observer_count)) && !delivery_is_last(delivery))
        wake = moment_earlier(wake, timer_next(delivery->timer), now_in(queue));
    /* Until it can't be reclaimed any more, it is neither folded nor skipped. */
    Micros reclaim_until = queue->scope.engine->reclaim_until;
    if (state == READY && delivery_is_reclaimable(queue, delivery) &&
        moment_on(wake, ELAPSED, now_in(queue)) < reclaim_until)
        wake = (Moment){reclaim_until, ELAPSED};
    scope_file(&queue->scope, delivery->timer, wake);
}

/* `sign` is 1, or -1 to take it out of the counts. */
static void count_state(Queue *queue, const Delivery *delivery, int sign) {
    const OwedExpiry *owed = &delivery->owed;
    size_t live = delivery->is_cancelled ? 0 : (size_t)sign;
    queue->depth[owed->state] += live;
    queue->unmergeable_count += live * (owed->replaced && !owed->mergeable);
    queue->running += (size_t)sign * (owed->state == LEASED);
}

static void enter(Queue *queue, Delivery *delivery, DeliveryState state, Moment wait) {
    assert(state == LEASED || !delivery->is_cancelled);
    if (state != LEASED && delivery->holder)
        subscription_release(delivery);
    if (state != delivery->owed.state)
        delivery->since = wall_of(queue->scope.engine);
    count_state(queue, delivery, -1);
    delivery->owed.state = (uint8_t)state;
    delivery->owed.wait = wait;
    count_state(queue, delivery, 1);
    if (delivery->is_blocked || delivery->is_indexed)
        set_blocked(queue, delivery, false);
    if (state == READY)
        line_up(queue, delivery);
    else if (!delivery->holder)
        list_remove(&delivery->in_line);
    transition_refile(queue, delivery);
    unblock_name(queue, delivery->timer);
}

void transition_lease(Queue *queue, Delivery *delivery, Moment end) {
    enter(queue, delivery, LEASED, end);
}

void transition_wait(Queue *queue, Delivery *delivery, Moment time) {
    enter(queue, delivery, WAITING, time);
}

void transition_cancel_lease(Queue *queue, Delivery *delivery) {
    count_state(queue, delivery, -1);
    delivery->is_cancelled = true;
    count_state(queue, delivery, 1);
    delivery_reindex(queue, delivery);
}

void transition_remove(Queue *queue, Delivery *delivery) {
    Timer *timer = delivery->timer;
    if (delivery->holder)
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
        transition_remove(queue_of(scope), delivery);
    history_unpin(timer);
    scope_discard(scope, timer);
}

static void end_timer(Transaction *transaction, Timer *timer) {
    transaction_delete(transaction, timer);
    timer_drop(&transaction->queue->scope, timer);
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
         !older && (old = namesake_next(queue, name, NAMESAKE_MERGEABLE, old));) {
        if (!can_merge(queue, old))
            continue;
        bool is_newest = !*newest || old->timer->id > (*newest)->timer->id;
        older = is_newest ? *newest : old;
        *newest = is_newest ? old : *newest;
    }
    return older;
}

/* True if any were merged, which may have freed this one. */
static bool merge_namesakes(Transaction *transaction, const Delivery *delivery) {
    Queue *queue = transaction->queue;
    if (!delivery_may_have_namesakes(queue, delivery))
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
        name.text = timer_name(newest->timer);
        transaction_progress(transaction, newest->timer, EVENTUALLY);
        end_timer(transaction, older->timer);
    }
    return merged > 0;
}

void transition_supersede(Transaction *transaction, Delivery *delivery) {
    Queue *queue = transaction->queue;
    if (timer_repeats(delivery->timer))
        plan_stop(timer_plan(delivery->timer), now_in(queue));
    delivery->owed.replaced = delivery->owed.mergeable = true;
    delivery_reindex(queue, delivery);
    transition_refile(queue, delivery);
    transaction_progress(transaction, delivery->timer, PROMPTLY);
    merge_namesakes(transaction, delivery);
}

/* Expiring */

/* When an expiry that has not been offered becomes too late. */
static Moment staleness(const Queue *queue, const Delivery *delivery, Clock clock) {
    Micros max_late = timer_option(delivery->timer, OPTION_MAX_LATE);
    if (!max_late || delivery->owed.offered)
        return NO_MOMENT;
    return moment_to((Moment){delivery->owed.expiry.due + max_late + 1, WALL}, clock,
                     now_in(queue));
}

static void forget_former_id(Queue *queue, Delivery *delivery) {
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
    forget_former_id(queue, delivery);
    owed->offered = owed->extra = delivery->is_uncounted = false;
    delivery->timer->has_delivery = delivery->is_unannounced = true;
    delivery_set_reason(queue, delivery, SPAN(""));
    if (!is_placed) {
        enter(queue, delivery, READY, staleness(queue, delivery, clock));
        return;
    }
    owed->wait = staleness(queue, delivery, clock);
    transition_refile(queue, delivery);
    if (!awaits_sync(queue, delivery))
        announce(queue, delivery);
}

/* Takes all of the timer's expiries up to `now` as one. */
static void take_expiry(Queue *queue, Delivery *delivery, const Now *now, Work *work) {
    Timer *timer = delivery->timer;
    Clock clock = timer_next(timer).clock;
    Expiry expiry = timer_take(timer, now);
    *work -= catching_up_work(timer, expiry);
    begin_expiry(queue, delivery, expiry, clock);
}

static void take_extra(Queue *queue, Delivery *delivery) {
    begin_expiry(queue, delivery, (Expiry){wall_of(queue->scope.engine), 0}, ELAPSED);
    delivery->owed.extra = true;
    delivery->owed.again = false;
    transition_await_record(queue, delivery);
    transition_refile(queue, delivery);
}

/* A timer of an earlier daemon has waited since it was due. */
static Delivery *new_delivery(Queue *queue, Timer *timer, Micros due) {
    const Engine *engine = queue->scope.engine;
    Delivery *delivery = delivery_new(queue, timer);
    if (delivery) {
        delivery->since = timer->id < engine->ids.first ? due : wall_of(engine);
        count_state(queue, delivery, 1);
    }
    return delivery;
}

bool transition_expire(Transaction *transaction, Timer *timer, Work *work) {
    Queue *queue = transaction->queue;
    Delivery *delivery =
        new_delivery(queue, timer, moment_on(timer_next(timer), WALL, now_in(queue)));
    if (!delivery)
        return false;
    /* Any of those that have passed may be the one that a worker is running. */
    Now now = delivery_is_reclaimable(queue, delivery) ? now_at(timer_next(timer), now_in(queue))
                                                       : *now_in(queue);
    take_expiry(queue, delivery, &now, work);
    merge_namesakes(transaction, delivery);
    return true;
}

bool transition_add_extra(Transaction *transaction, Timer *timer) {
    Queue *queue = transaction->queue;
    Delivery *delivery = new_delivery(queue, timer, wall_of(transaction->engine));
    if (!delivery)
        return false;
    take_extra(queue, delivery);
    merge_namesakes(transaction, delivery);
    return true;
}

Delivery *transition_restore(Queue *queue, Timer *timer, const TimerImage *image) {
    const OwedExpiry *owed = &image->owed;
    Delivery *delivery = new_delivery(queue, timer, owed->expiry.due);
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
        enter(queue, delivery, owed->state, owed->state == WAITING ? owed->wait : NO_MOMENT);
    else
        enter(queue, delivery, READY, staleness(queue, delivery, owed->wait.clock));
    return delivery;
}

void transition_inherit(Queue *queue, Timer *timer, Timer *heir) {
    Delivery *delivery = delivery_of(queue, timer);
    if (!delivery)
        return;
    OwedExpiry *owed = &delivery->owed;
    if (heir->id != timer->id) {
        owed->again |= owed->state == LEASED && !delivery_is_last(delivery) &&
                       scope_is_overdue(&queue->scope, timer);
        owed->former_id = owed->former_id ? owed->former_id : timer->id;
        owed->extra = true;
    }
    delivery_move(queue, delivery, heir);
    delivery_reindex(queue, delivery);
    if (owed->state == READY)
        owed->wait = staleness(queue, delivery, owed->wait.clock);
    transition_refile(queue, delivery);
}

static void count_failure(Queue *queue, Timer *timer) {
    count(queue, COUNT_FAILED);
    if (timer_repeats(timer))
        scope_set_failing(&queue->scope, timer,
                          MIN(timer_plan(timer)->failing, MOST_ATTEMPTS - 1) + 1);
}

/* Has the next event count this expiry, and those that it stood for, as missed. */
static void carry_missed(const Delivery *delivery) {
    if (timer_repeats(delivery->timer))
        missed_add(&timer_plan(delivery->timer)->missed, delivery->owed.expiry.missed + 1);
}

void transition_fold(Transaction *transaction, Delivery *delivery, Work *work) {
    Queue *queue = transaction->queue;
    Timer *timer = delivery->timer;
    if (!timer_repeats(timer) || (delivery->owed.offered && delivery_is_last(delivery)) ||
        delivery_is_reclaimable(queue, delivery) || !scope_is_overdue(&queue->scope, timer))
        return;
    bool has_failed = delivery->owed.attempts && history_give_up(timer, delivery->owed.expiry.due);
    if (has_failed) {
        count_failure(queue, timer);
        observers_tell(queue, delivery, GIVEN_UP, history_standing(timer).failure);
    }
    carry_missed(delivery);
    take_expiry(queue, delivery, now_in(queue), work);
    if (has_failed)
        transaction_progress(transaction, timer, EVENTUALLY);
}

/* Ending a run */

/* Only the name is needed from now on, so a smaller timer takes its place if memory allows. */
static void remember_name(Transaction *transaction, Delivery *delivery, Micros duration) {
    Scope *scope = &transaction->queue->scope;
    Timer *timer = delivery->timer;
    bool is_large = timer_data(timer).length > SMALL_PAYLOAD;
    transition_remove(transaction->queue, delivery);
    scope_mark_done(scope, timer, moment_after(duration, now_of(scope->engine)));
    if (is_large && journal_has_room(&scope->engine->journal, 2 * SMALL_RECORD_BOUND))
        transaction_put(transaction, timer);
    else
        transaction_progress(transaction, timer, PROMPTLY);
    TimerImage image;
    timer_image(scope, timer, &image);
    Name name = scope_name(scope, image.spec.name);
    Timer *smaller = scope_add(scope, &image, &name, NULL, &(Timer *){NULL});
    if (!smaller)
        return;
    scope_file_next(scope, smaller, image.spec.plan.next);
    timer_drop(scope, timer);
}

/* The timer is done with this expiry, and goes on to its next if there is one. */
static void move_on(Transaction *transaction, Delivery *delivery, bool is_final, Urgency urgency) {
    Queue *queue = transaction->queue;
    Timer *timer = delivery->timer;
    if (is_final) {
        end_timer(transaction, timer);
        return;
    }
    /* All that a replaced timer has left lies in the past, and only a Delivery keeps its name. */
    if (delivery->owed.replaced ||
        (delivery->owed.again && scope_is_overdue(&queue->scope, timer))) {
        delivery->owed.again = false;
        take_expiry(queue, delivery, now_in(queue), &(Work){0});
    } else if (delivery->owed.again) {
        take_extra(queue, delivery);
    } else {
        transition_remove(queue, delivery);
        scope_file_next(&queue->scope, timer, timer_next(timer));
    }
    transaction_progress(transaction, timer, urgency);
    if (timer->has_delivery)
        merge_namesakes(transaction, delivery);
}

static void acknowledge(Transaction *transaction, Delivery *delivery) {
    Timer *timer = delivery->timer;
    Micros unique = timer_option(timer, OPTION_UNIQUE);
    bool is_final = delivery_is_last(delivery);
    if (timer_repeats(timer))
        scope_set_failing(&transaction->queue->scope, timer, 0);
    if (!is_final && !delivery->owed.extra)
        plan_count_event(timer_plan(timer));
    if (unique && timer->holds_name && !timer_repeats(timer))
        remember_name(transaction, delivery, unique);
    else
        move_on(transaction, delivery, is_final, PROMPTLY);
}

/* `count` counts acknowledged events, so a skip doesn't use one up. */
static void skip(Transaction *transaction, Delivery *delivery) {
    Urgency urgency = delivery->holder ? PROMPTLY : EVENTUALLY;
    count(transaction->queue, COUNT_SKIPPED);
    carry_missed(delivery);
    move_on(transaction, delivery, timer_next(delivery->timer).at == NEVER, urgency);
}

static void give_up(Transaction *transaction, Delivery *delivery, Span reason) {
    Queue *queue = transaction->queue;
    count_failure(queue, delivery->timer);
    if (delivery_is_last(delivery)) {
        delivery_set_reason(queue, delivery, reason);
        enter(queue, delivery, FAILED, NO_MOMENT);
        transaction_progress(transaction, delivery->timer, PROMPTLY);
    } else {
        carry_missed(delivery);
        move_on(transaction, delivery, false, PROMPTLY);
    }
}

/* With a random extra, so that jobs that failed together don't return together. */
static Micros back_off(Queue *queue, uint32_t attempts) {
    const Settings *settings = queue_settings(queue);
    Micros wait = settings->backoff;
    for (uint32_t i = 1; i < attempts && wait && wait < settings->max_backoff; i++)
        wait *= 2;
    wait = MIN(wait, settings->max_backoff);
    return wait + (Micros)(draw_bits(queue->scope.engine) % (uint64_t)(wait / 2 + 1));
}

static void offer_again(Transaction *transaction, Delivery *delivery, Verdict verdict) {
    Queue *queue = transaction->queue;
    uint32_t attempts = delivery->owed.attempts;
    if (verdict.outcome == RELEASED)
        delivery->owed.attempts -= attempts > 0;
    else
        delivery_set_reason(queue, delivery, verdict.reason);
    if (verdict.wait == NEVER)
        verdict.wait = verdict.outcome == RETRIED || (verdict.outcome == LAPSED && attempts > 1)
                           ? back_off(queue, attempts)
                           : 0;
    if (verdict.wait)
        enter(queue, delivery, WAITING, moment_after(verdict.wait, now_in(queue)));
    else
        enter(queue, delivery, READY, NO_MOMENT);
    transaction_progress(transaction, delivery->timer,
                         verdict.outcome == LAPSED ? EVENTUALLY : PROMPTLY);
    merge_namesakes(transaction, delivery);
}

static bool has_attempts_left(const Queue *queue, const Delivery *delivery) {
    int64_t allowed = timer_option(delivery->timer, OPTION_MAX_ATTEMPTS);
    return delivery->owed.attempts < (allowed ? allowed : queue_settings(queue)->max_attempts);
}

static void report_run(Transaction *transaction, Delivery *delivery, const Verdict *verdict) {
    Queue *queue = transaction->queue;
    announce(queue, delivery);
    observers_tell(queue, delivery, verdict->outcome, verdict->reason);
    if (verdict->outcome == RELEASED)
        return;
    Micros now = wall_of(transaction->engine);
    RunImage run = {
        .facts = {.due = delivery->owed.expiry.due,
                  .started = delivery->owed.state == LEASED ? MIN(delivery->since, now) : now,
                  .ended = now,
                  .attempt = delivery->owed.attempts,
                  .outcome = (uint8_t)verdict->outcome},
        .reason = verdict->reason,
        .result = verdict->result,
    };
    history_add(queue, delivery->timer, &run);
    if (delivery->timer->durable)
        transaction_flush_eventually(transaction);
}

void transition_end_run(Transaction *transaction, Delivery *delivery, Verdict verdict) {
    Queue *queue = transaction->queue;
    bool is_setback = verdict.outcome == RETRIED || verdict.outcome == LAPSED;
    if (verdict.outcome == ACKED)
        count(queue, COUNT_ACKED);
    if (is_setback && !delivery->is_cancelled)
        count(queue, COUNT_RETRIED);
    if (is_setback && (delivery->is_cancelled || !has_attempts_left(queue, delivery)))
        verdict.outcome = GIVEN_UP;
    report_run(transaction, delivery, &verdict);
    if (delivery->is_cancelled)
        timer_drop(&queue->scope, delivery->timer);
    else if (verdict.outcome == ACKED)
        acknowledge(transaction, delivery);
    else if (verdict.outcome == SKIPPED)
        skip(transaction, delivery);
    else if (verdict.outcome == GIVEN_UP)
        give_up(transaction, delivery, verdict.reason);
    else
        offer_again(transaction, delivery, verdict);
}

static void lapse(Transaction *transaction, Delivery *delivery, Span reason) {
    transition_end_run(transaction, delivery, (Verdict){LAPSED, NEVER, reason, SPAN("")});
}

#define DISCONNECTED SPAN("the subscriber disconnected")

void transition_abandon(Transaction *transaction, Delivery *delivery) {
    Micros grace = transaction->engine->reclaim_grace;
    if (!grace) {
        lapse(transaction, delivery, DISCONNECTED);
        return;
    }
    subscription_release(delivery);
    transition_lease(transaction->queue, delivery,
                     moment_after(grace, now_of(transaction->engine)));
}

/* Folds, and skips what is too late. False if it was skipped. */
static bool freshen(Transaction *transaction, Delivery *delivery, Work *work) {
    transition_fold(transaction, delivery, work);
    if (!moment_has_passed(delivery->owed.wait, now_of(transaction->engine)) ||
        delivery_is_reclaimable(transaction->queue, delivery))
        return true;
    transition_end_run(transaction, delivery, (Verdict){SKIPPED, NEVER, SPAN(""), SPAN("")});
    return false;
}

void transition_time_out(Transaction *transaction, Delivery *delivery, Work *work) {
    Queue *queue = transaction->queue;
    if (delivery->owed.state == LEASED) {
        lapse(transaction, delivery, delivery->holder ? SPAN("the lease lapsed") : DISCONNECTED);
        return;
    }
    if (delivery->owed.state == WAITING)
        enter(queue, delivery, READY, staleness(queue, delivery, WALL));
    if (freshen(transaction, delivery, work))
        transition_refile(queue, delivery);
}

/* Offering */

static void hold_for_reclaim(Queue *queue, Delivery *delivery) {
    Engine *engine = queue->scope.engine;
    list_append(&queue->reclaimable, &delivery->in_line);
    task_wake_at(&engine->turns, &queue->scope.task, engine->reclaim_until);
}

/* Takes it out of line, and returns true, if another of its name is running or may be. */
static bool yield_to_namesake(Queue *queue, Delivery *delivery) {
    if (!delivery_may_have_namesakes(queue, delivery))
        return false;
    Name name = delivery_name(queue, delivery);
    const Delivery *older = namesake_next(queue, name, NAMESAKE_MERGEABLE, NULL);
    if (older && delivery_is_reclaimable(queue, older)) {
        hold_for_reclaim(queue, delivery);
        return true;
    }
    if (!name_running(queue, name))
        return false;
    list_remove(&delivery->in_line);
    set_blocked(queue, delivery, true);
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
    delivery->owed.offered = delivery->is_uncounted = true;
    delivery->owed.wait = NO_MOMENT;
    transition_await_record(transaction->queue, delivery);
    transition_refile(transaction->queue, delivery);
    transaction_progress(transaction, timer, PROMPTLY);
    return true;
}

static bool take_lease(Queue *queue, Delivery *delivery, Subscription *subscription) {
    if (!subscription_hold(subscription, delivery, queue->scope.engine->ids.next++))
        return false;
    announce(queue, delivery);
    transition_lease(queue, delivery, subscription_lease_end(subscription));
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
    forget_former_id(queue, delivery);
    send_expiry(delivery->holder->client, &event, !owed->offered || delivery->is_uncounted);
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
    if (yield_to_namesake(queue, delivery) || merge_namesakes(transaction, delivery) || !freshen(transaction, delivery, work))
        return false;
    if (!awaits_sync(queue, delivery) && !fix_last_expiry(transaction, delivery))
        return true;
    hold_until_sync(queue, delivery);
    return false;
}

bool transition_offer(Transaction *transaction, Work *work) {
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
        then->on[WALL] > wall_of(queue->scope.engine) || !moment_has_passed(timer_next(timer), then))
        return false;
    Plan copy = *timer_plan(timer);
    return plan_take(&copy, then).due == then->on[WALL];
}

bool transition_can_reclaim(const Queue *queue, const Delivery *delivery, Micros due) {
    const Engine *engine = queue->scope.engine;
    const OwedExpiry *owed = &delivery->owed;
    Now then = now_at((Moment){due, WALL}, now_of(engine));
    const Delivery *running =
        delivery->timer->name_length ? name_running(queue, delivery_name(queue, delivery)) : NULL;
    if (owed->state == FAILED || (running && running != delivery))
        return false;
    if (due != owed->expiry.due)
        return !delivery->holder && is_later_expiry(queue, delivery, &then);
    return owed->offered || delivery->timer->id < engine->ids.first;
}

bool transition_reclaim(Transaction *transaction, Delivery *delivery, Subscription *subscription,
                        Micros due) {
    Queue *queue = transaction->queue;
    if (due != delivery->owed.expiry.due) {
        Now then = now_at((Moment){due, WALL}, now_in(queue));
        carry_missed(delivery);
        take_expiry(queue, delivery, &then, &(Work){0});
    }
    if (!take_lease(queue, delivery, subscription))
        return false;
    delivery->owed.attempts = MAX(delivery->owed.attempts, 1);
    delivery->owed.offered = true;
    delivery_set_reason(queue, delivery, SPAN(""));
    transaction_progress(transaction, delivery->timer, EVENTUALLY);
    return true;
}
