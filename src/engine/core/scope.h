/*
 * What a connection and a queue have in common: a set of timers, indexed by id, by name and by
 * time, that is given turns to work on them.
 */
#pragma once

#include "engine/core/state.h"

typedef struct Scope Scope;

typedef struct ScopeLane {
    TimerLane lane;
    Scope *scope;
} ScopeLane;

struct Scope {
    Engine *engine;
    Task task; /* with the owner's account */
    bool is_queue;
    Table ids;
    Table names;
    Ref fired; /* timers that only wait to be freed: a chain through `entry.next` */
    size_t fired_count;
    size_t cron_count;
    size_t durable_count;
    size_t done_count;
    size_t failing_count;
    TreapNode by_key; /* in the engine's directory. The key survives restarts, so cursors do. */
    struct {
        bool wanted;
        bool correction;
        uint64_t cursor;
    } rearming; /* a walk that works out each timer's deadline again */
    ScopeLane lanes[CLOCK_COUNT];
};

/* What the engine keeps in a timer that has a TimerExtra. */
typedef struct Attachments {
    Account *creator; /* who pays for it in a group's queue; else NULL */
    struct Delivery *delivery;
    struct Run *latest_run; /* these two only if it repeats */
    struct Run *latest_failure;
    bool is_staged; /* by a request that may still be undone */
} Attachments;

typedef struct Name {
    Span text;
    uint64_t hash;
} Name;

static inline Attachments *attachments_of(const Timer *timer) {
    return timer->has_extra ? (Attachments *)(void *)timer_extra(timer)->attachments : NULL;
}

/* Such a connection timer stays in the tables until scope_reap, but is never found. */
static inline bool timer_has_fired(const Timer *timer) {
    return !timer_is_armed(timer) && !timer->has_delivery;
}

/* Counting a calendar's missed expiries takes a search for each. */
static inline Work catching_up_work(const Timer *timer, Expiry expiry) {
    return timer_calendar(timer) ? 2 + 2 * (Work)expiry.missed : 0;
}

void scope_init(Scope *scope, Engine *engine, Account *account, int64_t key);

/* It must have no timers left. */
void scope_finish(Scope *scope);

static inline Scope *scope_at(TreapNode *by_key) {
    return CONTAINER_OF(by_key, Scope, by_key);
}

static inline void scope_wake(Scope *scope) {
    task_wake(&scope->engine->turns, &scope->task);
}

static inline void scope_wait_for_memory(Scope *scope) {
    task_wait_for_memory(&scope->engine->turns, &scope->task, elapsed_of(scope->engine));
}

/* Finding */

Name scope_name(const Scope *scope, Span text);
Timer *scope_find_id(const Scope *scope, TimerId id);
Timer *scope_find_name(const Scope *scope, Name name);

/* The timer with the lowest rank from `*cursor` on, or NULL. Moves the cursor past it. Unlike
 * the two above, it also finds those that have fired. */
Timer *scope_walk(const Scope *scope, uint64_t *cursor);

/* Asks the cache for what finding and moving or removing up to PREFETCH_GROUP timers will touch.
 * `table` is the scope's `ids` or `names`. */
void scope_prefetch_timers(const Scope *scope, const Table *table, const uint32_t *hashes,
                           size_t count, bool will_remove);

/* Adding and removing */

/*
 * Makes a timer and indexes it, but doesn't arm it. If it has a `name`, it takes that over from
 * `*displaced`. NULL, with nothing changed, when out of memory.
 */
Timer *scope_add(Scope *scope, const TimerImage *image, const Name *name, Payload *shared,
                 Timer **displaced);

/* Gives the name that `timer` has taken back to the one that it displaced. */
void scope_return_name(Scope *scope, const Timer *timer, Timer *displaced);

/* Makes it unknown by the name that it holds. Spares scope_unindex the hashing. */
void scope_release_name(Scope *scope, Timer *timer, Name name);

/* Makes it unknown by id and name, and takes it out of the counts. */
void scope_unindex(Scope *scope, Timer *timer);

/* Frees and refunds a timer that is no longer indexed. */
void scope_discard(Scope *scope, Timer *timer);

/*
 * Ends a connection timer now, and leaves taking it out of the tables, which costs more than its
 * event, to scope_reap. So a crowd of events is not held up by the tidying.
 */
void scope_mark_fired(Scope *scope, Timer *timer);
void scope_reap(Scope *scope, size_t most);

/* It no longer counts as a timer, and only keeps its name until `end`. */
void scope_mark_done(Scope *scope, Timer *timer, Moment end);
void scope_set_failing(Scope *scope, Timer *timer, uint32_t failing);

/* The owner pays, but in a group's queue the uid that made the thing. NULL when out of memory. */
Account *scope_payer_for(const Scope *scope, uint32_t creator);
Account *scope_payer(const Scope *scope, const Timer *timer);
size_t scope_cost(const Scope *scope, const Timer *timer);

/* Time */

/* Sets the timer's entry to come up at `moment`, or at no time if that is NEVER. */
void scope_arm(Scope *scope, Timer *timer, Moment moment);

/* Sets the next expiry of a timer without a delivery, and arms it for that. */
void scope_arm_next(Scope *scope, Timer *timer, Moment next);

/* Whether its next expiry has passed. It first drops those that a corrected clock passes again. */
bool scope_is_overdue(Scope *scope, Timer *timer);

/* The timer whose entry is due first, or NULL. Spends work on preparing the lanes if need be. */
Timer *scope_due(Scope *scope, Work *work);

/* Ends a turn after which the scope can take due timers again. */
void scope_watch(Scope *scope);

/* Has its turns work out every timer's deadline again. */
void scope_rearm(Scope *scope, bool correction);
