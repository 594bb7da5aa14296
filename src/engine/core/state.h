/* What all parts of the engine share. */
#pragma once

#include "engine/core/journal.h"
#include "engine/stats.h"

/* Ids are reserved on disk far ahead of use. So handing one out needs no write, and a crash still
 * can't lead to its reuse. */
typedef struct Ids {
    TimerId next;
    TimerId first;     /* those below it were given out by earlier daemons */
    TimerId confirmed; /* no reply that gives an id below it still waits for the disk */
    TimerId ceiling;   /* those below it are reserved on disk */
    TimerId planned_ceiling;
    TimerId sealed_ceiling;
    TimerId sealed_next;
    TimerId at_setback; /* `next` when the wall clock last went back, or at the start */
} Ids;

/* What the load has found, for the start to act on. */
typedef struct Loading {
    bool is_over;
    bool has_rebooted;
    Now before_reboot;
    bool has_carried; /* some deadline is on that clock */
    bool was_corrected;
    const Zone *missing_zone;
} Loading;

/* Times are elapsed time, unless they say otherwise. */
struct Engine {
    Accounts accounts;
    Turns turns;
    Journal journal;
    Ids ids;
    Timeline timeline;
    TimerQueue timer_queues[CLOCK_COUNT];
    Zones *zones;
    SipKey secret;
    SipKey jitter_key;
    Loading loading;

    Treap scopes;
    struct Queue *recent_queue; /* a shortcut past `scopes` */
    Budget deliveries;          /* outside all quotas: each timer pays for one in advance */
    List unwritten_runs;
    List unerased_runs;
    List unwritten_windows; /* of queues with a rate */

    Micros started;
    Micros reclaim_until; /* what was due at the start is not offered before this */
    Micros reclaim_grace;
    Micros former_lead; /* how far the last leader's wall clock was ahead of this one's */
    Micros offer_until;
    Micros history_due; /* on the wall clock: when the oldest run may have to leave */
    Micros meta_due;    /* when the stored time is next worth refreshing */
    bool is_fenced;     /* see EngineSetup */
    bool is_closing;

    size_t timer_count;
    size_t timers_being_freed; /* of `timer_count`, those that have fired or lost their client */
    size_t connection_count;
    uint64_t draws;
    uint64_t counters[COUNTER_COUNT];
    Lateness lateness;
};

static inline const Now *now_of(const Engine *engine) {
    return &engine->timeline.now;
}

static inline Micros elapsed_of(const Engine *engine) {
    return now_of(engine)->on[ELAPSED];
}

/* The clocks were not read at the very same time. An event's time is the later of the two. */
static inline Micros wall_of(const Engine *engine) {
    const Now *now = now_of(engine);
    Micros by_elapsed = now->on[ELAPSED] + now->to_wall[ELAPSED];
    return by_elapsed > now->on[WALL] ? by_elapsed : now->on[WALL];
}

/* Random bits that no client can predict. */
static inline uint64_t draw_bits(Engine *engine) {
    const uint64_t unique[] = {++engine->draws, (uint64_t)engine->started};
    return siphash(engine->secret, (Span){(const char *)unique, sizeof unique});
}
