/*
 * What a connection and a queue have in common: a set of timers, indexed by id, by name and by
 * time, that is given turns to work on them.
 */
#pragma once

#include "engine/account.h"
#include "engine/timer.h"

typedef struct Scope Scope;

typedef struct ScopeLane {
    TimerLane lane;
    Scope *scope;
} ScopeLane;

struct Scope {
    Engine *engine;
    Account *account;
    bool is_queue;
    Table ids;
    Table names;
    ScopeLane lanes[CLOCK_COUNT];
    Ref spent; /* a chain through `entry.next` */
    size_t spent_count;
    size_t cron_count;
    size_t durable_count;
    TreapNode by_key; /* in the engine's directory. The key survives restarts, so cursors do. */
    List in_line;     /* in its account's line, or among the starved, or in neither */
    struct {
        bool wanted;
        bool correction;
        uint64_t cursor;
    } recalculation;
};

typedef struct Name {
    Span text;
    uint64_t hash;
} Name;

void scope_init(Scope *scope, Engine *engine, Account *account, int64_t key);

/* It must have no timers left. */
void scope_finish(Scope *scope);

Name scope_name(const Scope *scope, Span text);
Timer *scope_find_id(const Scope *scope, TimerId id);
Timer *scope_find_name(const Scope *scope, Name name);

/* The timer with the lowest rank from `*cursor` on, or NULL. Moves the cursor past it. Unlike
 * the two above, it also finds spent ones. */
Timer *scope_walk(const Scope *scope, uint64_t *cursor);

/*
 * Indexes a new timer and charges for it. If it has a `name`, it takes that over from `*displaced`.
 * False, with nothing changed, when out of memory.
 */
bool scope_add(Scope *scope, Timer *timer, const Name *name, Timer **displaced);

/* Gives the name that `timer` has taken back to the one that it displaced. */
void scope_return_name(Scope *scope, const Timer *timer, Timer *displaced);

/* Makes it unknown by the name that it holds. Spares scope_unindex the hashing. */
void scope_release_name(Scope *scope, Timer *timer, Name name);

/* Makes it unknown by id and name, and takes it out of the count of live timers. */
void scope_unindex(Scope *scope, Timer *timer);

/* Frees and refunds a timer that is no longer indexed. */
void scope_discard(Scope *scope, Timer *timer);

/*
 * Ends a connection timer now, and leaves taking it out of the tables, which costs more than its
 * event, to scope_reap. So a crowd of events is not held up by the tidying.
 */
void scope_spend(Scope *scope, Timer *timer);
void scope_reap(Scope *scope, size_t most);

Account *scope_payer(const Scope *scope, const Timer *timer);
size_t scope_cost(const Scope *scope, const Timer *timer);

/* Sets the timer's entry to come up at `moment`, or at no time if that is NEVER. */
void scope_file(Scope *scope, Timer *timer, Moment moment);

/* Files a timer that owes nothing for its next expiry. */
void scope_file_next(Scope *scope, Timer *timer);

/* The timer whose entry is due first, or NULL. Spends work on preparing the lanes if need be. */
Timer *scope_due(Scope *scope, Work *work);

/* Ends a turn after which the scope can take due timers again. */
void scope_watch(Scope *scope);

/* Asks the cache for what finding and moving or removing up to PREFETCH_GROUP timers will touch.
 * `table` is the scope's `ids` or `names`. */
void scope_prefetch_timers(const Scope *scope, const Table *table, const uint32_t *hashes,
                           size_t count, bool will_remove);
