/* The values that pass between the engine and its callers. */
#pragma once

#include <sys/types.h>

#include "engine/outcome.h"
#include "record/image.h"

typedef struct Engine Engine;
typedef struct Client Client;

/* In a cluster, what a client's host calls `local` is `shared` on all hosts. */
typedef struct OwnerAlias {
    bool is_group;
    uint32_t local;
    uint32_t shared;
} OwnerAlias;

#define FIRST_SHARED_ID 0x70000000

typedef struct Credentials {
    uid_t uid;
    const gid_t *groups; /* the primary one too */
    size_t group_count;
    const Zone *zone; /* for requests without `tz`; NULL for the daemon's host's */
    const OwnerAlias *aliases;
    size_t alias_count;
} Credentials;

typedef enum Departure {
    STAYING,
    DONE_SENDING, /* it can't acknowledge any more, so what it holds is released */
    GONE,
} Departure;

/* An expiry for a client to act on, or something that an observer is told of one. */
typedef struct Event {
    EventKind what; /* to an observer */
    TimerId id;
    Span name;
    Span data;
    QueueAddress queue;
    Expiry expiry;
    Micros time;
    bool last;
    uint64_t receipt;
    uint32_t attempt;
    Span reason;
    uint64_t dropped; /* observations that were lost before this one */
} Event;

/* Where a client's events go. */
typedef struct Outlet {
    /* Whether an event with that much payload can be sent now. If not, the outlet calls
     * client_resume when there is room again. */
    bool (*reserve)(struct Outlet *outlet, size_t data_length);
    void (*send)(struct Outlet *outlet, const Event *event);
    void (*observe)(struct Outlet *outlet, const Event *event);
} Outlet;

/* A timer's state as clients know it. */
typedef enum TimerState {
    STATE_PENDING,
    STATE_READY,
    STATE_LEASED,
    STATE_FAILED,
    STATE_DONE,
    STATE_COUNT,
} TimerState;

/* Which timers a request is about. All zeros lets all through but those that are done. */
typedef struct Filter {
    TimerId id;
    Span name;
    Span prefix;
    bool has_state;
    TimerState state;
    bool failing;
} Filter;

/* How a repeating timer has fared. */
typedef struct RunSummary {
    Micros last_run; /* when its latest run ended, or 0 if none is known */
    EventKind last_outcome;
    Span failure; /* the reason of its latest failure, while it is failing */
} RunSummary;

/* Batches of changes are numbered from 1. */
typedef uint64_t BatchNumber;

typedef struct Storage {
    const char *trouble; /* NULL while the disk takes new timers */
    bool failing;        /* it takes nothing at all */
    size_t room;         /* in units of change_cost */
} Storage;

typedef struct Limits {
    size_t user_memory;
    size_t user_connections;
    size_t total_memory;
} Limits;
