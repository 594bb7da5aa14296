/*
 * Looking at the engine. A walk's place starts as zeros, and stays good whatever changes meanwhile.
 * Each step is UNFINISHED if the work runs out first. What it finds is good until the next change.
 */
#pragma once

#include "engine/stats.h"
#include "engine/types.h"

typedef struct Totals {
    Micros uptime;
    size_t timers;
    size_t connections;
    Storage storage;
    const uint64_t *counters;
    const Lateness *lateness;
} Totals;

Totals engine_totals(const Engine *engine);

/* Adds a request to the counters. */
void engine_count_request(Engine *engine, bool is_refused);

/* Timers */

typedef struct Listing {
    QueueAddress queue;
    bool everywhere;
    Filter filter;
} Listing;

typedef struct ListingPlace {
    int64_t scope_key;
    uint64_t rank;    /* of a name or an id */
    uint64_t last_id; /* among the timers of that name */
} ListingPlace;

typedef struct Entry {
    TimerImage image;
    TimerState state;
    RunSummary summary;
} Entry;

/* The next match, or an entry with id 0 at the end. */
Outcome engine_next_timer(Client *client, const Listing *listing, ListingPlace *place, Entry *entry,
                          Work *work);

/* Queues */

typedef struct QueueFigures {
    QueueAddress address;
    size_t timers;
    size_t in_state[STATE_DONE];
    size_t failing;
    size_t subscribers;
    Micros oldest_ready;      /* how long it has waited, or NEVER */
    const Settings *settings; /* NULL for the defaults */
} QueueFigures;

/* The next queue that the client may see, or one without a name at the end. An idle queue has
 * nothing but a history. */
Outcome engine_next_queue(const Client *client, bool with_idle, int64_t *place,
                          QueueFigures *figures, Work *work);

/* History */

typedef struct RunQuery {
    QueueAddress queue;
    TimerId id; /* these three are zero to let all through */
    Span name;
    unsigned outcomes; /* a bit for each */
} RunQuery;

/* The next match, newest first, or a run with id 0 at the end. */
Outcome engine_next_run(Client *client, const RunQuery *query, uint64_t *place, RunImage *image,
                        Work *work);
