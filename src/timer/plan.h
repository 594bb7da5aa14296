/* When a timer expires: the arithmetic of repeating, for connection and queue timers alike. */
#pragma once

#include "calendar/cron.h"
#include "calendar/instant.h"
#include "timer/moment.h"
#include "timer/options.h"

/* Setting the wall clock back by more than this is a correction: calendars start afresh. */
#define CLOCK_CORRECTION (3 * HOUR)

/* The next expiry of a calendar whose zone has no rules. It waits there until the zone is back. */
#define SUSPENDED INSTANT_LIMIT

typedef struct Calendar {
    Cron cron;
    const Zone *zone;
    Span text;
} Calendar;

typedef struct Plan {
    TimerOptions options;
    const Calendar *calendar; /* or NULL */
    Moment next;              /* with the jitter; NEVER once the final expiry has been taken */
    Micros until;             /* on the wall clock */
    uint64_t remaining;       /* events still to be sent, or 0 for no limit */
    uint64_t missed;          /* skipped expiries that the next event will report */
    Micros occurrence;        /* the calendar's latest that was taken, which must not come again */
    uint32_t failing;         /* how many expiries in a row have ended in failure */
    bool has_earlier_runs;    /* it took over runs of its name that have another id */
    bool moved;               /* `next` was chosen by the user, not by the calendar */
} Plan;

typedef struct Expiry {
    Micros due; /* on the wall clock */
    uint64_t missed;
} Expiry;

static inline Plan plan_once(Moment at) {
    return (Plan){.next = at, .until = NEVER, .occurrence = LONG_AGO};
}

static inline bool plan_repeats(const Plan *plan) {
    return plan->options.every || plan->calendar;
}

/* A timer with no options at all needs no Plan of its own. */
static inline bool plan_is_plain(const Plan *plan) {
    return !plan->calendar && options_are_unset(&plan->options);
}

/* Whether the expiry that was taken last is the final one. */
static inline bool plan_is_over(const Plan *plan) {
    return plan->next.at == NEVER || plan->remaining == 1;
}

static inline void missed_add(uint64_t *missed, uint64_t count) {
    *missed = *missed + count < LARGEST_INTEGER ? *missed + count : LARGEST_INTEGER;
}

static inline void plan_count_event(Plan *plan) {
    plan->remaining -= plan->remaining > 0;
}

/* The calendar's first expiry from now on, or NEVER. */
Micros plan_calendar_start(const Plan *plan, const Now *now);

/* When to wake for the next expiry: later than it by less than the slack. */
Moment plan_deadline(const Plan *plan);

/* Takes all the expiries that have passed, at least one, as a single one. */
Expiry plan_take(Plan *plan, const Now *now);

/* Drops all the expiries that are still ahead. */
void plan_stop(Plan *plan, const Now *now);

/* Asks the calendar again, after a step or a change of zone. True if the next expiry moved. */
bool plan_recalculate(Plan *plan, const Now *now, bool correction);

/*
 * A clock that was behind has been put right, and so has passed occurrences for a second time.
 * Drops those, and for a timer that `is_new`, made while the clock was behind, all that have
 * passed. True if the next expiry moved.
 */
bool plan_skip_relived(Plan *plan, const Now *now, bool is_new);

/* Whether `declared`, which has not started, asks for the times that `plan` is following. */
bool plan_has_schedule(const Plan *plan, const Plan *declared, const Now *now);

/* Gives `declared`, which has the same schedule, the place in time that `plan` has reached. */
void plan_continue(Plan *declared, const Plan *plan);
