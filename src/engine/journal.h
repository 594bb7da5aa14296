/*
 * Changes on their way to the disk, and who waits for them.
 *
 * Changes gather in the open batch while at most one sealed batch is being committed. Batches are
 * numbered. A queue remembers the last batch that changed it, and a reply about the queue waits
 * until that one is synced.
 *
 * Ids are reserved on disk far ahead of use, so that handing one out needs no write, and a crash
 * still can't lead to its reuse.
 */
#pragma once

#include "base/buffer.h"
#include "engine/scope.h"

typedef struct Client Client;
typedef struct Delivery Delivery;
typedef struct Queue Queue;

typedef uint64_t BatchNumber;

typedef struct Storage {
    const char *trouble; /* NULL while the disk takes new timers */
    bool failing;        /* it takes nothing at all */
    size_t room;         /* for how many bytes of new timers */
} Storage;

typedef struct Batch {
    Buffer changes;
    size_t new_timer_bytes;
    TimerId id_ceiling; /* ids below this are reserved once it is synced */
} Batch;

typedef struct Journal {
    Batch open;
    Batch sealed;
    BatchNumber open_number;
    BatchNumber synced_number;
    bool wanted;        /* someone waits for the open batch */
    Micros seal_by;     /* when to commit it even so, or NEVER */
    TimerId sealed_ids; /* ids below this were handed out before the sealing */
    TimerId confirmed;  /* no reply that gives an id below this still waits */
    TimerId id_ceiling; /* ids below this are reserved on disk */
    Micros meta_due;    /* when the stored time of the last write is next worth refreshing */
    bool closing;
    Storage storage;
    List clients; /* that wait for a sync */
    List queues;  /* with unsynced changes or unconfirmed expiries */
    List debtors; /* accounts with bytes here */
} Journal;

typedef enum Urgency {
    EVENTUALLY, /* nothing that was promised depends on it: it may be late, or left out */
    PROMPTLY,
} Urgency;

void journal_init(Journal *journal);
void journal_free(Journal *journal);

/* Gives back what its buffers kept from large batches. */
void journal_shrink(Journal *journal);

/* Records of timers that aren't durable are ignored. So are those that find no memory: a caller
 * who answers for one first makes sure of that with journal_reserve. */
void journal_put(Queue *queue, const Timer *timer);
void journal_progress(Queue *queue, const Timer *timer, Urgency urgency);
void journal_delete(Queue *queue, const Timer *timer);
bool journal_reserve(Engine *engine, size_t bytes);

/* Has the daemon's own record, with its clocks, written with a commit soon. */
void journal_save_meta(Engine *engine);

/* Makes the client's next reply, and so all later ones, wait for the queue's changes so far. */
void journal_await(Client *client, const Queue *queue);

/* Likewise for the changes so far to any queue. */
void journal_await_all(Client *client);

/* The batch that the client's replies wait for, or 0. */
BatchNumber journal_awaited(const Client *client);

/* Gives the client a turn after the next sync. */
void journal_wake_on_sync(Client *client);

/* True if `payer` has so much waiting to be written that the client should add no more until then.
 */
bool journal_push_back(Client *client, const Account *payer);

/* Whether new queue timers may be made now: UNFINISHED means after the next sync. */
Outcome journal_admit(Client *client, const Account *payer, size_t count, size_t durable_bytes,
                      Refusal *refusal);

/* True if a ready Delivery's id may not be out yet. It is then set aside until the next sync. */
bool journal_hold_back(Queue *queue, Delivery *delivery);

/* The next batch to commit, or nothing. The bytes stay as they are until journal_synced. */
Span journal_seal(Engine *engine);
void journal_synced(Engine *engine);
void journal_set_storage(Engine *engine, Storage storage);

/* For an orderly exit: has everything written, with the exact next id. No id may be taken after it.
 */
void journal_close(Engine *engine);

static inline bool journal_is_committing(const Journal *journal) {
    return journal->open_number > journal->synced_number + 1;
}

static inline bool journal_is_idle(const Journal *journal) {
    return !journal_is_committing(journal) && !journal->wanted;
}
