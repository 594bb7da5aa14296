/*
 * A timer is one slab cell: 24 bytes, and then those of three parts that it needs.
 *
 *     Timer | TimerExtra, if has_extra | name | length and payload, if has_data
 *
 * It doesn't know its scope: every way to a timer leads through that.
 */
#pragma once

#include "engine/outcome.h"
#include "engine/plan.h"
#include "engine/timer_id.h"
#include "engine/timer_queue.h"

/* Of a name, a queue's name, a calendar schedule, a reason or a tag. */
#define LONGEST_TEXT 255

typedef struct Account Account;

typedef struct Timer {
    TimerEntry entry; /* its next expiry or, while it has a Delivery, what that waits for */
    uint64_t id : TIMER_ID_BITS;
    uint64_t clock : 1; /* of `entry` */
    uint64_t filed : 1; /* `entry` is in a lane */
    uint64_t durable : 1;
    uint64_t gated : 1;      /* it must send nothing until the journal has confirmed its id */
    uint64_t owes : 1;       /* it has a Delivery */
    uint64_t holds_name : 1; /* its name leads to it, and not to a newer timer */
    uint64_t has_extra : 1;
    uint64_t has_data : 1;
    uint64_t name_length : 8;
    char tail[];
} Timer;

typedef struct TimerExtra {
    Plan plan;
    Account *creator; /* who pays for it in a group's queue; else NULL */
} TimerExtra;

/* A payload too large for a cell. The timers of one batch share it. */
typedef struct Payload Payload;

typedef struct TimerSpec {
    TimerId id;
    Span name; /* empty for none */
    Span data; /* likewise */
    Plan plan;
    Account *creator;
    bool durable;
} TimerSpec;

static inline bool spec_has_extra(const TimerSpec *spec) {
    return spec->creator || !plan_is_plain(&spec->plan);
}

/* `shared` is NULL, or the payload of an earlier timer with the same data. NULL when out of memory.
 */
Timer *timer_new(const TimerSpec *spec, Payload *shared);
void timer_free(Timer *timer);

Span timer_data(const Timer *timer);
Payload *timer_payload(const Timer *timer);

/* What it would hold if it shared nothing, as after a restart. */
size_t timer_size(const Timer *timer);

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

static inline Span timer_name(const Timer *timer) {
    return (Span){timer->tail + (timer->has_extra ? sizeof(TimerExtra) : 0), timer->name_length};
}

/* It has fired for the last time, and only waits to be freed (see scope_spend). */
static inline bool timer_is_spent(const Timer *timer) {
    return !timer->filed && !timer->owes;
}

static inline bool timer_repeats(const Timer *timer) {
    return timer->has_extra && plan_repeats(timer_plan(timer));
}

/* The next expiry that has not been taken. */
static inline Moment timer_next(const Timer *timer) {
    if (timer->has_extra)
        return timer_plan(timer)->next;
    return timer->owes ? NO_MOMENT : (Moment){timer->entry.deadline, timer->clock};
}

static inline Expiry timer_take(Timer *timer, const Now *now) {
    if (timer->has_extra)
        return plan_take(timer_plan(timer), now);
    return (Expiry){moment_on(timer_next(timer), WALL, now), 0};
}

/* Counting a calendar's missed expiries takes a search for each. */
static inline Work timer_catch_up_work(const Timer *timer, Expiry expiry) {
    return timer->has_extra && timer_plan(timer)->options.cron ? 2 + 2 * (Work)expiry.missed : 0;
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
