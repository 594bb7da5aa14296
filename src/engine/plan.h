/* When a timer expires: the arithmetic of repeating, for connection and queue timers alike. */
#pragma once

#include "engine/cron_schedule.h"
#include "engine/moment.h"

#define SHORTEST_PERIOD 100
#define DEFAULT_MAX_ATTEMPTS 25
#define NO_OCCURRENCE INT64_MIN

/* Setting the wall clock back by more than this is a correction: calendars start afresh. */
#define CLOCK_CORRECTION (3 * HOUR)

/* Fixed for a timer's life. Zero is "not set". */
typedef struct PlanOptions {
    Micros every;
    CronSchedule *cron;
    Micros slack;
    Micros jitter;
    Micros jitter_offset;
    Micros max_late;
    uint32_t max_attempts;
} PlanOptions;

typedef struct Plan {
    PlanOptions options;
    Moment next;        /* with the jitter; NEVER once the final expiry has been taken */
    Micros until;       /* on the wall clock */
    uint64_t remaining; /* events still to be sent, or 0 for no limit */
    uint64_t missed;    /* skipped expiries that the next event will report */
    Micros occurrence;  /* the calendar's latest that was taken, which must not come again */
    bool moved;         /* `next` was chosen by the user, not by the calendar */
} Plan;

typedef struct Expiry {
    Micros due; /* on the wall clock */
    uint64_t missed;
} Expiry;

static inline Plan plan_once(Moment at) {
    return (Plan){.next = at, .until = NEVER, .occurrence = NO_OCCURRENCE};
}

static inline bool plan_repeats(const Plan *plan) {
    return plan->options.every || plan->options.cron;
}

/* Whether the expiry that was taken last is the final one. */
static inline bool plan_is_over(const Plan *plan) {
    return plan->next.at == NEVER || plan->remaining == 1;
}

/* The count stops at the largest integer that every JSON library holds. */
static inline void plan_add_missed(Plan *plan, uint64_t count) {
    const uint64_t most = (UINT64_C(1) << 53) - 1;
    plan->missed = plan->missed + count < most ? plan->missed + count : most;
}

static inline void plan_count_event(Plan *plan) {
    plan->remaining -= plan->remaining > 0;
}

/* A timer with no options at all needs no Plan of its own. */
bool plan_is_plain(const Plan *plan);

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
