#include "engine/core/lifecycle.h"

#include "engine/core/history.h"

#define REARMING_WORK 6

static Delivery *delivery_in(const Scope *scope, const Timer *timer) {
    return timer->has_delivery ? delivery_of(queue_of(scope), timer) : NULL;
}

Timer *timer_install(Scope *scope, const TimerImage *image, Name name, Payload *shared,
                     Timer **displaced) {
    bool claims_name = name.text.length && !(image->has_delivery && image->owed.replaced);
    Timer *timer = scope_add(scope, image, claims_name ? &name : NULL, shared, displaced);
    if (!timer)
        return NULL;
    if (!image->has_delivery) {
        scope_arm_next(scope, timer, image->spec.plan.next);
    } else if (!state_restore(queue_of(scope), timer, image)) {
        timer_revoke(scope, timer, *displaced);
        return NULL;
    }
    return timer;
}

void timer_revoke(Scope *scope, Timer *timer, Timer *displaced) {
    if (displaced)
        scope_return_name(scope, timer, displaced);
    timer_drop(scope, timer);
}

bool timer_cancel(Transaction *transaction, Scope *scope, Timer *timer) {
    transaction_delete(transaction, timer);
    Delivery *delivery = delivery_in(scope, timer);
    if (!delivery || !delivery->subscription) {
        timer_drop(scope, timer);
        return false;
    }
    scope_unindex(scope, timer);
    state_cancel_lease(queue_of(scope), delivery);
    return true;
}

bool timer_catch_up(Transaction *transaction, Scope *scope, Timer *timer, Work *work) {
    if (!scope->is_queue || timer->done || !scope_is_overdue(scope, timer))
        return true;
    Delivery *delivery = delivery_in(scope, timer);
    if (delivery && delivery->owed.state == READY)
        expiry_fold(transaction, delivery, work);
    return delivery || expiry_begin(transaction, timer, work);
}

/* Replacing */

bool timer_outlives_replacement(const Scope *scope, const Timer *timer) {
    return timer->has_delivery && delivery_in(scope, timer)->owed.state != FAILED;
}

void timer_drop_failed_predecessor(Transaction *transaction, const Timer *timer) {
    Queue *queue = transaction->queue;
    if (!queue->predecessors.root || !queue->depth[FAILED])
        return;
    Name name = scope_name(&queue->scope, timer_name(timer));
    Delivery *old = NULL;
    while ((old = predecessor_next(queue, name, PREDECESSOR_MERGEABLE, old)) &&
           old->owed.state != FAILED)
        continue;
    if (old)
        timer_cancel(transaction, &queue->scope, old->timer);
}

void timer_retire(Transaction *transaction, Scope *scope, Timer *timer) {
    if (timer_outlives_replacement(scope, timer))
        expiry_supersede(transaction, delivery_in(scope, timer));
    else
        timer_cancel(transaction, scope, timer);
}

void timer_redeclare(Transaction *transaction, Timer *timer, Timer *successor) {
    Scope *scope = &transaction->queue->scope;
    if (!attachments_of(successor)->latest_run) {
        history_move_pins(timer, successor);
        timer_plan(successor)->has_earlier_runs = attachments_of(successor)->latest_run != NULL;
        scope_set_failing(scope, successor, timer_plan(timer)->failing);
    }
    if (timer_outlives_replacement(scope, timer))
        expiry_inherit(transaction->queue, timer, successor);
    transaction_put(transaction, successor);
    if (timer->id != successor->id)
        transaction_delete(transaction, timer);
    timer_drop(scope, timer);
}

/* Moving */

static void arm_again(Scope *scope, Timer *timer) {
    if (timer->has_delivery)
        state_rearm(queue_of(scope), delivery_in(scope, timer));
    else
        scope_arm_next(scope, timer, timer_next(timer));
}

static void set_next(Scope *scope, Timer *timer, Moment time) {
    Plan *plan = timer_plan(timer);
    if (!plan) {
        scope_arm(scope, timer, time);
        return;
    }
    plan->next = time;
    plan->moved = true;
    arm_again(scope, timer);
}

static void revive(Queue *queue, Delivery *delivery, Moment time) {
    Timer *timer = delivery->timer;
    if (!delivery->owed.replaced) {
        state_remove(queue, delivery);
        set_next(&queue->scope, timer, time);
        return;
    }
    delivery->owed.attempts = 0;
    delivery->owed.expiry.due = moment_on(time, WALL, now_of(queue->scope.engine));
    state_enter(queue, delivery, WAITING, time);
}

/* Expiries that passed while a delivery was out are not sent any more, but they are counted. */
static void forgo_passed_expiries(Scope *scope, Timer *timer, Work *work) {
    if (!timer->has_delivery || !scope_is_overdue(scope, timer))
        return;
    Expiry passed = timer_take(timer, now_of(scope->engine));
    missed_add(&timer_plan(timer)->missed, passed.missed + 1);
    *work -= catching_up_work(timer, passed);
}

static bool has_expiry_ahead(const Delivery *delivery) {
    return !delivery || (!delivery_is_last(delivery) && !delivery->owed.replaced);
}

/* Moves an expiry that has failed, or waits for a retry. */
static bool move_owed(Queue *queue, Delivery *delivery, Moment time) {
    TimerState state = timer_state(&queue->scope, delivery->timer);
    if (state == STATE_FAILED)
        revive(queue, delivery, time);
    else if (state == STATE_PENDING)
        state_enter(queue, delivery, WAITING, time);
    return state == STATE_FAILED || state == STATE_PENDING;
}

static void record_move(Transaction *transaction, Scope *scope, Timer *timer) {
    if (timer->durable && !timer->has_delivery &&
        timer_catch_up(transaction, scope, timer, &(Work){0}) && timer->has_delivery)
        state_await_record(queue_of(scope), delivery_in(scope, timer));
    transaction_progress(transaction, timer, PROMPTLY);
}

bool timer_reschedule(Transaction *transaction, Scope *scope, Timer *timer, Moment time,
                      Work *work) {
    Delivery *delivery = delivery_in(scope, timer);
    time.at += timer_option(timer, OPTION_JITTER_OFFSET);
    if (has_expiry_ahead(delivery)) {
        forgo_passed_expiries(scope, timer, work);
        set_next(scope, timer, time);
    } else if (!move_owed(queue_of(scope), delivery, time)) {
        return false;
    }
    record_move(transaction, scope, timer);
    return true;
}

Outcome timer_trigger(Transaction *transaction, Timer *timer) {
    Queue *queue = transaction->queue;
    Delivery *delivery = delivery_of(queue, timer);
    Moment now = moment_after(0, now_of(transaction->engine));
    if (!delivery && !timer_repeats(timer)) {
        set_next(&queue->scope, timer, now);
    } else if (!delivery) {
        if (!expiry_begin_extra(transaction, timer))
            return UNFINISHED;
    } else if (!move_owed(queue, delivery, now)) {
        if (!has_expiry_ahead(delivery))
            return REFUSED;
        /* A run that has yet to start serves for the extra one too. */
        delivery->owed.again |= delivery->owed.state == LEASED;
    }
    record_move(transaction, &queue->scope, timer);
    return DONE;
}

static void rearm(Transaction *transaction, Scope *scope, Timer *timer) {
    if (timer_has_fired(timer) || !timer_repeats(timer))
        return;
    bool has_moved =
        timer_calendar(timer) &&
        plan_recalculate(timer_plan(timer), now_of(scope->engine), scope->rearming.correction);
    if (has_moved || timer->has_delivery)
        arm_again(scope, timer);
    if (has_moved)
        transaction_progress(transaction, timer, PROMPTLY);
}

void timers_rearm(Transaction *transaction, Scope *scope, Work *work) {
    for (; scope->rearming.wanted && *work > 0; *work -= REARMING_WORK) {
        uint64_t cursor = scope->rearming.cursor;
        Timer *timer = scope_walk(scope, &cursor);
        if (!timer) {
            scope->rearming.wanted = scope->rearming.correction = false;
            return;
        }
        if (!transaction_reserve_step(transaction, timer))
            return;
        rearm(transaction, scope, timer);
        scope->rearming.cursor = cursor;
    }
    if (scope->rearming.wanted)
        scope_wake(scope);
}
