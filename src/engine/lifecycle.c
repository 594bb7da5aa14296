#include "engine/lifecycle.h"

#include "engine/engine.h"

#define RECALCULATION_WORK 6

static Delivery *delivery_in(const Scope *scope, const Timer *timer) {
    return timer->owes ? delivery_of(queue_of(scope), timer) : NULL;
}

static void record_progress(Scope *scope, const Timer *timer, Urgency urgency) {
    if (scope->is_queue)
        journal_progress(queue_of(scope), timer, urgency);
}

Timer *timer_install(Scope *scope, const TimerImage *image, Name name, Payload *shared,
                     Timer **displaced) {
    Timer *timer = timer_new(&image->spec, shared);
    if (!timer)
        return NULL;
    bool claims_name = name.text.length && !(image->owes && image->owed.replaced);
    if (!scope_add(scope, timer, claims_name ? &name : NULL, displaced)) {
        timer_free(timer);
        return NULL;
    }
    if (!image->owes) {
        scope_file_next(scope, timer);
    } else if (!delivery_restore(queue_of(scope), timer, &image->owed, image->reason)) {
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

void timer_drop(Scope *scope, Timer *timer) {
    if (timer->owes)
        delivery_free(queue_of(scope), delivery_in(scope, timer));
    scope_unindex(scope, timer);
    scope_discard(scope, timer);
}

bool timer_cancel(Scope *scope, Timer *timer) {
    if (scope->is_queue)
        journal_delete(queue_of(scope), timer);
    Delivery *delivery = delivery_in(scope, timer);
    if (!delivery || !delivery->holder) {
        timer_drop(scope, timer);
        return false;
    }
    delivery_mark_cancelled(queue_of(scope), delivery);
    scope_unindex(scope, timer);
    return true;
}

bool timer_catch_up(Scope *scope, Timer *timer, Work *work) {
    if (!scope->is_queue || !moment_has_passed(timer_next(timer), engine_now(scope->engine)))
        return true;
    Delivery *delivery = delivery_in(scope, timer);
    if (delivery && delivery->owed.state == READY)
        delivery_fold(queue_of(scope), delivery, work);
    scope_wake(scope);
    return delivery || delivery_begin(queue_of(scope), timer, work);
}

bool timer_has_expiry_ahead(const Scope *scope, const Timer *timer) {
    return !timer->owes || (!timer_is_over(timer) && !delivery_in(scope, timer)->owed.replaced);
}

bool timer_outlives_replacement(const Scope *scope, const Timer *timer) {
    return timer->owes && delivery_in(scope, timer)->owed.state != FAILED;
}

void timer_retire(Scope *scope, Timer *timer) {
    if (!timer_outlives_replacement(scope, timer)) {
        timer_cancel(scope, timer);
        return;
    }
    Delivery *delivery = delivery_in(scope, timer);
    if (timer_repeats(timer))
        plan_stop(timer_plan(timer), engine_now(scope->engine));
    delivery_mark_replaced(queue_of(scope), delivery);
    delivery_file(queue_of(scope), delivery);
    record_progress(scope, timer, PROMPTLY);
}

static void file_again(Scope *scope, Timer *timer) {
    if (timer->owes)
        delivery_file(queue_of(scope), delivery_in(scope, timer));
    else
        scope_file_next(scope, timer);
}

static void set_next(Scope *scope, Timer *timer, Moment time) {
    Plan *plan = timer_plan(timer);
    if (!plan) {
        scope_file(scope, timer, time);
        return;
    }
    plan->next = time;
    plan->moved = true;
    file_again(scope, timer);
}

static void revive(Queue *queue, Delivery *delivery, Moment time) {
    Timer *timer = delivery->timer;
    if (!delivery->owed.replaced) {
        delivery_free(queue, delivery);
        set_next(&queue->scope, timer, time);
        return;
    }
    delivery->owed.attempts = 0;
    delivery->owed.expiry.due = moment_on(time, WALL, engine_now(queue->scope.engine));
    delivery_wait(queue, delivery, time);
}

/* Expiries that passed while a delivery was out are not sent any more, but they are counted. */
static void forgo_passed_expiries(Scope *scope, Timer *timer, Work *work) {
    const Now *now = engine_now(scope->engine);
    if (!timer->owes || timer_is_over(timer) || !moment_has_passed(timer_next(timer), now))
        return;
    Expiry passed = timer_take(timer, now);
    plan_add_missed(timer_plan(timer), passed.missed + 1);
    *work -= timer_catch_up_work(timer, passed);
}

bool timer_reschedule(Scope *scope, Timer *timer, Moment time, Work *work) {
    if (timer->has_extra)
        time.at += timer_plan(timer)->options.jitter_offset;
    TimerState state = timer->owes ? timer_state(scope, timer) : STATE_PENDING;
    if (timer_has_expiry_ahead(scope, timer)) {
        forgo_passed_expiries(scope, timer, work);
        set_next(scope, timer, time);
    } else if (state == STATE_FAILED) {
        revive(queue_of(scope), delivery_in(scope, timer), time);
    } else if (state == STATE_PENDING) {
        delivery_wait(queue_of(scope), delivery_in(scope, timer), time);
    } else {
        return false;
    }
    record_progress(scope, timer, PROMPTLY);
    return true;
}

static void recalculate(Scope *scope, Timer *timer) {
    Plan *plan = timer_plan(timer);
    if (!plan || !plan->options.cron || timer_is_spent(timer) ||
        !plan_recalculate(plan, engine_now(scope->engine), scope->recalculation.correction))
        return;

    file_again(scope, timer);
    record_progress(scope, timer, PROMPTLY);
}

void timers_recalculate(Scope *scope, Work *work) {
    for (; scope->recalculation.wanted && *work > 0; *work -= RECALCULATION_WORK) {
        Timer *timer = scope_walk(scope, &scope->recalculation.cursor);
        if (timer)
            recalculate(scope, timer);
        else
            scope->recalculation.wanted = scope->recalculation.correction = false;
    }
    if (scope->recalculation.wanted)
        scope_wake(scope);
}
