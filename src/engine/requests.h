/*
 * The requests that change something. Each is one transaction, and makes the client's reply wait
 * for the disk if it has to (see client_awaited_batch).
 */
#pragma once

#include "engine/types.h"

/* Making timers: one or a batch, accepted or refused whole. */

typedef struct ScheduleOrder {
    TimerImage image;  /* what the timers have in common; the engine fills in the rest */
    Calendar calendar; /* for the image's plan to point at */
    size_t count;
    const Span *names;    /* one each; an empty one for no name */
    const Span *payloads; /* one each, or NULL for the image's */
    const Moment *times;  /* one each, before jitter; NEVER for a calendar's own first */
    RunSummary summary;   /* of a restored timer */
    bool keep;
    bool restarts; /* `after` was given: under replace, a repeating timer starts anew */
    bool exact;    /* the image is complete, with its time and jitter: `times` is not used */
} ScheduleOrder;

typedef enum Placed {
    PLACED_NEW,
    PLACED_KEPT,
    PLACED_UPDATED,
    PLACED_REPLACED,
} Placed;

typedef struct ScheduleResult {
    size_t count;
    TimerId ids[LARGEST_BATCH];
    uint8_t placed[LARGEST_BATCH];
    Micros due; /* of the last one */
} ScheduleResult;

Outcome engine_schedule(Client *client, ScheduleOrder *order, ScheduleResult *result,
                        Refusal *refusal);

/* Changing timers: a list at once, or all that match a filter in slices. */

typedef enum AmendmentKind {
    CANCEL_TIMERS,
    RESCHEDULE_TIMERS,
    TRIGGER_TIMERS,
} AmendmentKind;

typedef struct Amendment {
    AmendmentKind kind;
    QueueAddress queue;
    size_t count;
    const TimerId *ids; /* `count` of these, or of `names`, or neither: then the filter applies */
    const Span *names;
    Filter filter;
    const Moment *times; /* to reschedule: one for each listed timer, or one for the filter */
} Amendment;

/* All zeros at first, and kept by the caller while the amendment is UNFINISHED. */
typedef struct AmendmentProgress {
    uint64_t changed;
    uint64_t in_flight;
    uint64_t position; /* an index into the list, or a walk's cursor */
    TimerId horizon;   /* timers made after the walk began are left alone */
} AmendmentProgress;

/* Never REFUSED: when the disk or memory is short, it waits. */
Outcome engine_amend(Client *client, const Amendment *amendment, AmendmentProgress *progress,
                     Work *work);

/* Asks the cache for the timers that coming requests will name: up to PREFETCH_GROUP `ids`, or else
 * `names`. Only a guess: that they are the client's own, or those of the queue that was used last.
 */
void engine_prefetch(const Client *client, bool in_queue, const TimerId *ids, const Span *names,
                     size_t count, bool will_remove);

/* Working a queue */

#define DEFAULT_LEASE (30 * MINUTE)

bool engine_subscribe(Client *client, QueueAddress address, uint64_t prefetch, Micros lease,
                      Refusal *refusal);
void engine_unsubscribe(Client *client, QueueAddress address);
bool engine_observe(Client *client, QueueAddress address, Refusal *refusal);
void engine_unobserve(Client *client, QueueAddress address);

/* How a run ends. */
typedef struct RunResult {
    EventKind outcome; /* a run's outcome, or RELEASED */
    Micros wait;       /* before the next offer; NEVER for the default */
    Span reason;
    Span result;
} RunResult;

typedef struct Settlement {
    RunResult ending;
    size_t count;
    const uint64_t *receipts;
    size_t then_count; /* with one receipt: timers to make in the same commit, one to an order */
    ScheduleOrder *then;
} Settlement;

/* `scheduled` tells of the `then` timers. Only they can have it REFUSED. */
Outcome engine_settle(Client *client, const Settlement *settlement, uint64_t *settled,
                      ScheduleResult *scheduled, Refusal *refusal);

/* Starts the lease again. False if the receipt is stale. */
bool engine_extend(Client *client, uint64_t receipt);

typedef struct Claim {
    QueueAddress queue;
    TimerId id;
    Micros due;
} Claim;

/* `*receipt` is 0 if the expiry is over, or another subscriber has it. */
Outcome engine_reclaim(Client *client, const Claim *claim, uint64_t *receipt, Refusal *refusal);

/* A queue's settings */

typedef struct Configuration {
    QueueAddress queue;
    bool reset;     /* first restores the defaults */
    bool dry_run;   /* only works out the result */
    unsigned named; /* a bit for each Setting to change */
    Settings settings;
} Configuration;

/* Leaves all of the queue's settings in `configuration->settings`. */
Outcome engine_configure(Client *client, Configuration *configuration, Refusal *refusal);
