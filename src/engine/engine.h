/*
 * All the timers, queues and users. It does no I/O and reads no clock: time and bytes are passed
 * in.
 *
 * This header is for whoever drives the engine: set the time, give out turns, commit its changes.
 * The others beside it are for one connection (client.h), what it asks for (requests.h), what it
 * looks at (reports.h), and starts and restarts (snapshot.h). Nothing outside includes core/.
 */
#pragma once

#include "engine/types.h"

typedef struct EngineSetup {
    Limits limits;
    Zones *zones;
    SipKey secret;     /* random; a stored one takes its place */
    SipKey jitter_key; /* the same on each start, and different on each machine */
    Boot boot;
    ClockReading time;
    /* Another daemon may take over the store at any time. So every reply about a queue waits for a
     * commit, and offers are made only as far as engine_offer_until allows. */
    bool is_fenced;
    Micros reclaim_grace; /* how long the deliveries of a lost connection wait to be reclaimed */
} EngineSetup;

/* NULL when out of memory. */
Engine *engine_new(const EngineSetup *setup);

/* Frees everything, and asserts that all was refunded. All clients must have been closed. */
void engine_free(Engine *engine);

/* Time */

const Now *engine_now(const Engine *engine);

/* Elapsed time minus CLOCK_BOOTTIME. */
Micros engine_boot_base(const Engine *engine);

/* Sets the time, and puts in line whoever is due. Returns how far the wall clock has stepped. */
Micros engine_advance(Engine *engine, ClockReading reading);

typedef struct Wake {
    Micros at;    /* or NEVER */
    bool precise; /* someone waits for a timer without slack that expires then */
} Wake;

/* When engine_advance is next needed, on ELAPSED or WALL. */
Wake engine_next_wake(Engine *engine, Clock clock);

Zones *engine_zones(const Engine *engine);

/* The zones' rules have changed: has every calendar's next expiry worked out again. */
void engine_recalculate(Engine *engine);

/* For a fenced engine: lets queues make offers until this elapsed time. */
void engine_offer_until(Engine *engine, Micros time);

/* Turns */

bool engine_has_work(Engine *engine);

/* Starts the next turn. An open client's is left to the caller, who gets that client's outlet. */
Outlet *engine_take_turn(Engine *engine);

/* Commits */

typedef struct Commit {
    Span changes;       /* empty if there is nothing to commit */
    size_t wanted_room; /* what to ask the store for with it */
} Commit;

/* The next batch to commit. The bytes stay as they are until engine_synced. */
Commit engine_seal(Engine *engine);
void engine_synced(Engine *engine);
void engine_set_storage(Engine *engine, Storage storage);
bool engine_is_committing(const Engine *engine);
BatchNumber engine_synced_batch(const Engine *engine);
BatchNumber engine_open_batch(const Engine *engine);

/* Has a batch sealed soon, even if nothing has changed. */
void engine_want_commit(Engine *engine);

/* For an orderly exit: has everything written, with the exact next id. No turn may follow. */
void engine_close(Engine *engine);
bool engine_is_stored(const Engine *engine);

/* Memory */

const Budget *engine_memory(const Engine *engine);
const Limits *engine_limits(const Engine *engine);
void engine_limit_memory(Engine *engine, size_t total);

/* Whether some work waits because an allocation has failed. */
bool engine_lacks_memory(const Engine *engine);

/* Gives back what buffers have kept from a peak. */
void engine_shrink(Engine *engine);
