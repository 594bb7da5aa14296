#include "timer/plan.h"

#include <sys/param.h>

static Micros calendar_expiry_after(const Plan *plan, Micros occurrence) {
    const Calendar *calendar = plan->calendar;
    Micros next = cron_next(&calendar->cron, calendar->zone, occurrence);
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
    if (plan->calendar)
        slack = MIN(slack, (plan->calendar->cron.seconds > 1 ? SECOND : MINUTE) / 2);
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
    const Calendar *calendar = plan->calendar;
    Micros offset = plan->options.jitter_offset;
    Micros first = moment_on(plan->next, WALL, now) - offset;
    Micros last = moment_on((Moment){limit, plan->next.clock}, WALL, now) - offset;
    unsigned missed = 0;
    plan->occurrence = cron_latest(&calendar->cron, calendar->zone, first, last, &missed);
    plan->moved = false;
    set_next(plan, (Moment){calendar_expiry_after(plan, plan->occurrence), WALL}, now);
    return (Expiry){plan->occurrence + offset, missed};
}

/* The expiry that was stored is still right, but later ones can't be worked out. */
static void suspend(Plan *plan, Micros due) {
    plan->occurrence = due - plan->options.jitter_offset;
    plan->moved = false;
    plan->next = (Moment){SUSPENDED, WALL};
}

Expiry plan_take(Plan *plan, const Now *now) {
    Clock clock = plan->next.clock;
    Micros limit = MIN(now->on[clock], moment_on((Moment){plan->until, WALL}, clock, now));
    Expiry expiry = {moment_on(plan->next, WALL, now), 0};
    if (plan->options.every)
        expiry = take_periodic(plan, limit, now);
    else if (plan->calendar && zone_has_rules(plan->calendar->zone))
        expiry = take_calendar(plan, limit, now);
    else if (plan->calendar)
        suspend(plan, expiry.due);
    else
        plan->next = NO_MOMENT;
    missed_add(&plan->missed, expiry.missed);
    expiry.missed = plan->missed;
    if (plan->calendar)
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
        plan->occurrence = LONG_AGO;
    Micros before = plan->next.at;
    if (plan->moved || before == NEVER || moment_has_passed(plan->next, now) ||
        !zone_has_rules(plan->calendar->zone))
        return false;
    Micros next = plan_calendar_start(plan, now);
    /* If the calendar has nothing left, the old expiry stays as the last: someone waits for it. */
    if (next == before || next == NEVER || next > plan->until)
        return false;
    plan->next = (Moment){next, WALL};
    return true;
}

bool plan_skip_relived(Plan *plan, const Now *now, bool is_new) {
    if (!plan->calendar || plan->moved || plan->next.at > now->relived_until ||
        !zone_has_rules(plan->calendar->zone))
        return false;
    Micros from = is_new ? now->on[WALL] : now->relived_until;
    Micros next = calendar_expiry_after(plan, from - plan->options.jitter_offset);
    if (next == NEVER || next > plan->until)
        return false;
    plan->next = (Moment){next, WALL};
    return true;
}

/* The anchor is the better witness, since a step of the wall clock moves the expiries off it. */
static bool is_on_grid(const Plan *plan, Micros time, const Now *now) {
    Micros point = plan->options.anchor;
    if (!point && plan->next.at == NEVER)
        return false;
    if (!point)
        point = moment_on(plan->next, WALL, now) - plan->options.jitter_offset;
    return (time - point) % plan->options.every == 0;
}

bool plan_has_schedule(const Plan *plan, const Plan *declared, const Now *now) {
    const Calendar *own = plan->calendar;
    const Calendar *asked = declared->calendar;
    if (own || asked)
        return own && asked && own->zone == asked->zone && cron_equal(&own->cron, &asked->cron);
    Micros at = declared->next.at - declared->options.jitter_offset;
    return plan->options.every == declared->options.every &&
           (declared->next.clock != WALL || is_on_grid(plan, at, now));
}

void plan_continue(Plan *declared, const Plan *plan) {
    TimerOptions *options = &declared->options;
    if (options->jitter == plan->options.jitter)
        options->jitter_offset = plan->options.jitter_offset;
    if (!options->anchor)
        options->anchor = plan->options.anchor;
    if (options->total == plan->options.total && declared->remaining)
        declared->remaining = plan->remaining;
    declared->next = plan->next;
    declared->next.at += options->jitter_offset - plan->options.jitter_offset;
    declared->missed = plan->missed;
    declared->occurrence = plan->occurrence;
    declared->moved = plan->moved;
}
