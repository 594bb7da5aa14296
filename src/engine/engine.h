/*
 * All the timers, queues and users. No I/O, no clock reads: time is passed in.
 *
 * Timers live in scopes (scope.h), which are clients (client.h) or queues (queue.h) and work in
 * turns (turns.h). Requests come in through schedule.h, amend.h, consume.h and listing.h; events go
 * out through a client's Outlet, and changes through the journal (journal.h).
 */
#pragma once

#include "base/siphash.h"
#include "engine/journal.h"
#include "engine/stats.h"
#include "engine/timeline.h"
#include "engine/turns.h"

typedef struct Limits {
    size_t user_memory;
    size_t user_connections;
    size_t total_memory;
} Limits;

typedef struct EngineSetup {
    Limits limits;
    Zones *zones;
    SipKey secret;     /* random; a stored one takes its place */
    SipKey jitter_key; /* the same on each start, and different on each machine */
    BootId boot_id;
    ClockReading time;
} EngineSetup;

struct Engine {
    Limits limits;
    Zones *zones;
    SipKey secret;
    SipKey jitter_key;
    Timeline timeline;
    Micros started;
    TimerQueue timer_queues[CLOCK_COUNT];
    TimerId next_id;
    Journal journal;

    Treap accounts;
    Treap scopes;
    Queue *recent_queue;       /* a shortcut past `scopes` */
    CronSchedule *recent_cron; /* lets timers that are scheduled one by one share a schedule */
    List accounts_in_line;
    List starved;
    Micros starved_until;
    bool corrected_while_down;
    const Zone *missing_zone; /* one that a loaded timer has, and the database has lost */

    Budget memory;
    size_t timer_count;
    size_t timers_being_freed; /* of `timer_count`, those spent, or whose connections have closed */
    size_t connection_count;
    uint64_t clients_ever;
    uint64_t counters[COUNTER_COUNT];
    Lateness lateness;
};

typedef struct Wake {
    Micros at;    /* or NEVER */
    bool precise; /* a timer without slack expires then */
} Wake;

void engine_init(Engine *engine, const EngineSetup *setup);

/* Frees everything, and journals nothing. All clients must have been closed. */
void engine_free(Engine *engine);

static inline const Now *engine_now(const Engine *engine) {
    return &engine->timeline.now;
}

static inline size_t engine_live_timers(const Engine *engine) {
    return engine->timer_count - engine->timers_being_freed;
}

/* Sets the time, and puts in line whoever is due. Returns how far the wall clock has stepped. */
Micros engine_advance(Engine *engine, ClockReading reading);

/* When engine_advance is next needed, on that clock. */
Wake engine_next_wake(Engine *engine, Clock clock);

/* Starts the next turn. One that is an open client's is left to the caller, who gets that client.
 */
Client *engine_take_turn(Engine *engine);

/* Has every calendar timer's next expiry worked out again, in its scope's turns. */
void engine_recalculate(Engine *engine, bool correction);

/* Parses a schedule. The engine keeps the reference until the next call. NULL comes with a refusal.
 */
CronSchedule *engine_cron_schedule(Engine *engine, Span text, const Zone *zone, Refusal *refusal);
