#include "engine/core/runs.h"

#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/observer.h"

/* A payload above this is worth a new record when only the name needs remembering. */
#define SMALL_PAYLOAD 64

/* Only the name is needed from now on, so a smaller timer takes its place if memory allows. */
static void remember_name(Transaction *transaction, Delivery *delivery, Micros duration) {
    Scope *scope = &transaction->queue->scope;
    Timer *timer = delivery->timer;
    bool is_large = timer_data(timer).length > SMALL_PAYLOAD;
    state_remove(transaction->queue, delivery);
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
    scope_arm_next(scope, smaller, image.spec.plan.next);
    timer_drop(scope, timer);
}

/* The timer is done with this expiry, and goes on to its next if there is one. */
static void move_on(Transaction *transaction, Delivery *delivery, bool is_final, Urgency urgency) {
    Queue *queue = transaction->queue;
    Timer *timer = delivery->timer;
    if (is_final) {
        timer_end(transaction, timer);
        return;
    }
    /* All that a replaced timer has left lies in the past, and only a Delivery keeps its name. */
    if (delivery->owed.replaced ||
        (delivery->owed.again && scope_is_overdue(&queue->scope, timer))) {
        delivery->owed.again = false;
        expiry_take(queue, delivery, now_in(queue), &(Work){0});
    } else if (delivery->owed.again) {
        expiry_take_extra(queue, delivery);
    } else {
        state_remove(queue, delivery);
        scope_arm_next(&queue->scope, timer, timer_next(timer));
    }
    transaction_progress(transaction, timer, urgency);
    if (timer->has_delivery)
        expiry_merge(transaction, delivery);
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
    Urgency urgency = delivery->subscription ? PROMPTLY : EVENTUALLY;
    transaction->engine->counters[COUNT_SKIPPED]++;
    expiry_carry_missed(delivery);
    move_on(transaction, delivery, timer_next(delivery->timer).at == NEVER, urgency);
}

static void give_up(Transaction *transaction, Delivery *delivery, Span reason) {
    Queue *queue = transaction->queue;
    expiry_count_failure(queue, delivery->timer);
    if (delivery_is_last(delivery)) {
        delivery_set_reason(queue, delivery, reason);
        state_enter(queue, delivery, FAILED, NO_MOMENT);
        transaction_progress(transaction, delivery->timer, PROMPTLY);
    } else {
        expiry_carry_missed(delivery);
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

static void offer_again(Transaction *transaction, Delivery *delivery, RunResult ending) {
    Queue *queue = transaction->queue;
    uint32_t attempts = delivery->owed.attempts;
    if (ending.outcome == RELEASED)
        delivery->owed.attempts -= attempts > 0;
    else
        delivery_set_reason(queue, delivery, ending.reason);
    if (ending.wait == NEVER)
        ending.wait = ending.outcome == RETRIED || (ending.outcome == LAPSED && attempts > 1)
                          ? back_off(queue, attempts)
                          : 0;
    if (ending.wait)
        state_enter(queue, delivery, WAITING, moment_after(ending.wait, now_in(queue)));
    else
        state_enter(queue, delivery, READY, NO_MOMENT);
    transaction_progress(transaction, delivery->timer,
                         ending.outcome == LAPSED ? EVENTUALLY : PROMPTLY);
    expiry_merge(transaction, delivery);
}

static bool has_attempts_left(const Queue *queue, const Delivery *delivery) {
    int64_t allowed = timer_option(delivery->timer, OPTION_MAX_ATTEMPTS);
    return delivery->owed.attempts < (allowed ? allowed : queue_settings(queue)->max_attempts);
}

static void report_run(Transaction *transaction, Delivery *delivery, const RunResult *ending) {
    Queue *queue = transaction->queue;
    state_announce(queue, delivery);
    observers_tell(queue, delivery, ending->outcome, ending->reason);
    if (ending->outcome == RELEASED)
        return;
    Micros now = wall_of(transaction->engine);
    RunImage run = {
        .facts = {.due = delivery->owed.expiry.due,
                  .started = delivery->owed.state == LEASED ? MIN(delivery->since, now) : now,
                  .ended = now,
                  .attempt = delivery->owed.attempts,
                  .outcome = (uint8_t)ending->outcome},
        .reason = ending->reason,
        .result = ending->result,
    };
    history_add(queue, delivery->timer, &run);
    if (delivery->timer->durable)
        transaction_flush_eventually(transaction);
}

void run_end(Transaction *transaction, Delivery *delivery, RunResult ending) {
    Queue *queue = transaction->queue;
    bool is_setback = ending.outcome == RETRIED || ending.outcome == LAPSED;
    if (ending.outcome == ACKED)
        queue->scope.engine->counters[COUNT_ACKED]++;
    if (is_setback && !delivery->is_cancelled)
        queue->scope.engine->counters[COUNT_RETRIED]++;
    if (is_setback && (delivery->is_cancelled || !has_attempts_left(queue, delivery)))
        ending.outcome = GIVEN_UP;
    report_run(transaction, delivery, &ending);
    if (delivery->is_cancelled)
        timer_drop(&queue->scope, delivery->timer);
    else if (ending.outcome == ACKED)
        acknowledge(transaction, delivery);
    else if (ending.outcome == SKIPPED)
        skip(transaction, delivery);
    else if (ending.outcome == GIVEN_UP)
        give_up(transaction, delivery, ending.reason);
    else
        offer_again(transaction, delivery, ending);
}

static void lapse(Transaction *transaction, Delivery *delivery, Span reason) {
    run_end(transaction, delivery, (RunResult){LAPSED, NEVER, reason, SPAN("")});
}

#define DISCONNECTED SPAN("the subscriber disconnected")

void run_abandon(Transaction *transaction, Delivery *delivery) {
    Micros grace = transaction->engine->reclaim_grace;
    if (!grace) {
        lapse(transaction, delivery, DISCONNECTED);
        return;
    }
    subscription_release(delivery);
    state_enter(transaction->queue, delivery, LEASED,
                moment_after(grace, now_of(transaction->engine)));
}

bool run_fold_or_skip(Transaction *transaction, Delivery *delivery, Work *work) {
    expiry_fold(transaction, delivery, work);
    if (!moment_has_passed(delivery->owed.wait, now_of(transaction->engine)) ||
        delivery_is_reclaimable(transaction->queue, delivery))
        return true;
    run_end(transaction, delivery, (RunResult){SKIPPED, NEVER, SPAN(""), SPAN("")});
    return false;
}

void run_time_out(Transaction *transaction, Delivery *delivery, Work *work) {
    Queue *queue = transaction->queue;
    if (delivery->owed.state == LEASED) {
        lapse(transaction, delivery,
              delivery->subscription ? SPAN("the lease lapsed") : DISCONNECTED);
        return;
    }
    if (delivery->owed.state == WAITING)
        state_enter(queue, delivery, READY, state_staleness(queue, delivery, WALL));
    if (run_fold_or_skip(transaction, delivery, work))
        state_rearm(queue, delivery);
}
