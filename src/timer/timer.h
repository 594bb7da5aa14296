/*
 * A timer is one cell of memory: 24 bytes, and then those of three parts that it needs.
 *
 *     Timer | TimerExtra, if has_extra | name | length and payload, if has_data
 *
 * It doesn't know who keeps it: every way to a timer leads through its keeper, who owns the flags
 * and the attachments.
 */
#pragma once

#include "timer/plan.h"
#include "timer/timer_id.h"
#include "timer/timer_queue.h"

typedef struct Timer {
    /* When it next needs attention: its next expiry or, with a delivery, what that waits for. It is
     * in a lane unless the deadline is NEVER. */
    TimerEntry entry;
    uint64_t id : TIMER_ID_BITS;
    uint64_t clock : 2; /* of `entry` */
    uint64_t has_extra : 1;
    uint64_t has_data : 1;
    uint64_t durable : 1;
    uint64_t gated : 1;        /* it must send nothing until the reply with its id is free to go */
    uint64_t has_delivery : 1; /* an expiry has happened, and is not settled yet */
    uint64_t holds_name : 1;   /* its name leads to it, and not to a newer timer */
    uint64_t done : 1;         /* it only remembers its name, until its entry comes up */
    uint64_t name_length : 8;
    char tail[];
} Timer;

typedef struct TimerExtra {
    Plan plan;
    uint64_t attachments[5]; /* zeros at first */
} TimerExtra;

/* A payload too large for a cell. The timers of one batch share it. */
typedef struct Payload Payload;

typedef struct TimerSpec {
    TimerId id;
    Span name; /* empty for none */
    Span data; /* likewise */
    Plan plan;
    bool durable;
} TimerSpec;

/*
 * Copies the spec, with its calendar, into memory of `budget`. The timer is in no lane, so a plain
 * one doesn't hold its deadline yet. `shared` is NULL, or the payload of an earlier timer with the
 * same budget and data. NULL when out of memory.
 */
Timer *timer_new(Budget *budget, const TimerSpec *spec, bool needs_attachments, Payload *shared);
void timer_free(Budget *budget, Timer *timer);

Span timer_data(const Timer *timer);
Payload *timer_payload(const Timer *timer);

/* What it adds to its budget. A shared payload counts in full, as it would after a restart. */
size_t timer_cost(const Timer *timer);

static inline Timer *timer_of(TimerEntry *entry) {
    return (Timer *)entry;
}

static inline TimerExtra *timer_extra(const Timer *timer) {
    return timer->has_extra ? (TimerExtra *)(void *)timer->tail : NULL;
}

/* NULL for a plain one-shot timer. */
static inline Plan *timer_plan(const Timer *timer) {
    return timer->has_extra ? &timer_extra(timer)->plan : NULL;
}

static inline int64_t timer_option(const Timer *timer, Option option) {
    return timer->has_extra ? timer_plan(timer)->options.values[option] : 0;
}

static inline const Calendar *timer_calendar(const Timer *timer) {
    return timer->has_extra ? timer_plan(timer)->calendar : NULL;
}

static inline Span timer_name(const Timer *timer) {
    return (Span){timer->tail + (timer->has_extra ? sizeof(TimerExtra) : 0), timer->name_length};
}

static inline bool timer_is_armed(const Timer *timer) {
    return timer->entry.deadline != NEVER;
}

static inline Moment timer_deadline(const Timer *timer) {
    return (Moment){timer->entry.deadline, timer->clock};
}

static inline bool timer_repeats(const Timer *timer) {
    return timer->has_extra && plan_repeats(timer_plan(timer));
}

/* The next expiry that has not been taken. */
static inline Moment timer_next(const Timer *timer) {
    if (timer->has_extra)
        return timer_plan(timer)->next;
    return timer->has_delivery ? NO_MOMENT : timer_deadline(timer);
}

static inline Expiry timer_take(Timer *timer, const Now *now) {
    if (timer->has_extra)
        return plan_take(timer_plan(timer), now);
    return (Expiry){moment_on(timer_next(timer), WALL, now), 0};
}

/* Whether the expiry that was taken last is the final one. */
static inline bool timer_is_over(const Timer *timer) {
    return !timer->has_extra || plan_is_over(timer_plan(timer));
}

/* The header, and as much of the name as memcmp reads at once: they may straddle two lines. */
#define TIMER_PREFETCH_SIZE (sizeof(Timer) + 32)

static inline void timer_prefetch(const Timer *timer) {
    prefetch_each(&(const void *){timer}, 1, TIMER_PREFETCH_SIZE);
}
