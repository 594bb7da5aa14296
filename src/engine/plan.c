#include "engine/plan.h"

#include <sys/param.h>

bool plan_is_plain(const Plan *plan) {
    const PlanOptions *options = &plan->options;
    return !plan_repeats(plan) && !options->slack && !options->jitter && !options->max_late &&
           !options->max_attempts;
}

static Micros calendar_expiry_after(const Plan *plan, Micros occurrence) {
    const CronSchedule *schedule = plan->options.cron;
    Micros next = cron_next(&schedule->cron, schedule->zone, occurrence);
    return next == NEVER ? NEVER : next + plan->options.jitter_offset;
}

/* An occurrence that has passed still counts while its jitter has not: otherwise, a program that
 * keeps scheduling the same name could put the expiry off for ever. */
Micros plan_calendar_start(const Plan *plan, const Now *now) {
    return calendar_expiry_after(
        plan, MAX(now->on[WALL] - plan->options.jitter_offset, plan->occurrence));
}

/* Timers with slack meet on a grid of powers of two. It stays fine enough that the slack itself
 * makes no expiry missed or skipped. */
Moment plan_deadline(const Plan *plan) {
    Micros slack = plan->options.slack;
    if (plan->options.every)
        slack = MIN(slack, plan->options.every / 2);
    if (plan->options.cron)
        slack = MIN(slack, (plan->options.cron->cron.seconds > 1 ? SECOND : MINUTE) / 2);
    if (plan->options.max_late)
        slack = MIN(slack, plan->options.max_late / 2);
    if (slack == 0 || plan->next.at == NEVER)
        return plan->next;
    Micros grid = INT64_C(1) << (63 - __builtin_clzll((uint64_t)slack));
    return (Moment){(plan->next.at + grid - 1) & -grid, plan->next.clock};
}

static void set_next(Plan *plan, Moment next, const Now *now) {
    plan->next = moment_on(next, WALL, now) > plan->until ? NO_MOMENT : next;
}

static Expiry take_periodic(Plan *plan, Micros limit, const Now *now) {
    Micros every = plan->options.every;
    Micros missed = limit > plan->next.at ? (limit - plan->next.at) / every : 0;
    Moment due = {plan->next.at + missed * every, plan->next.clock};
    /* Even if the first expiry was on the wall clock, periods are elapsed time. */
    set_next(plan, (Moment){moment_on(due, ELAPSED, now) + every, ELAPSED}, now);
    return (Expiry){moment_on(due, WALL, now), (uint64_t)missed};
}

static Expiry take_calendar(Plan *plan, Micros limit, const Now *now) {
    const CronSchedule *schedule = plan->options.cron;
    Micros offset = plan->options.jitter_offset;
    Micros first = moment_on(plan->next, WALL, now) - offset;
    Micros last = moment_on((Moment){limit, plan->next.clock}, WALL, now) - offset;
    unsigned missed = 0;
    plan->occurrence = cron_latest(&schedule->cron, schedule->zone, first, last, &missed);
    plan->moved = false;
    set_next(plan, (Moment){calendar_expiry_after(plan, plan->occurrence), WALL}, now);
    return (Expiry){plan->occurrence + offset, missed};
}

Expiry plan_take(Plan *plan, const Now *now) {
    Clock clock = plan->next.clock;
    Micros limit = MIN(now->on[clock], moment_on((Moment){plan->until, WALL}, clock, now));
    Expiry expiry = {moment_on(plan->next, WALL, now), 0};
    if (plan->options.every)
        expiry = take_periodic(plan, limit, now);
    else if (plan->options.cron)
        expiry = take_calendar(plan, limit, now);
    else
        plan->next = NO_MOMENT;
    plan_add_missed(plan, expiry.missed);
    expiry.missed = plan->missed;
    if (plan->options.cron)
        expiry.missed = MIN(expiry.missed, CRON_MISSED_LIMIT);
    plan->missed = 0;
    return expiry;
}

void plan_stop(Plan *plan, const Now *now) {
    if (moment_has_passed(plan->next, now))
        plan->until = MIN(plan->until, now->on[WALL]);
    else
        plan->next = NO_MOMENT;
}

bool plan_recalculate(Plan *plan, const Now *now, bool correction) {
    /* The second test finds a correction that a crash kept from being dealt with. */
    if (correction || plan->occurrence > now->on[WALL] + CLOCK_CORRECTION)
        plan->occurrence = NO_OCCURRENCE;
    Micros before = plan->next.at;
    if (plan->moved || before == NEVER || moment_has_passed(plan->next, now) ||
        zone_is_missing(plan->options.cron->zone))
        return false;
    Micros next = plan_calendar_start(plan, now);
    /* If the calendar has nothing left, the old expiry stays as the last: someone waits for it. */
    if (next == before || next == NEVER || next > plan->until)
        return false;
    plan->next = (Moment){next, WALL};
    return true;
}
