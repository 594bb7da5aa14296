/*
 * Bytes on their way to the disk, and the tasks that wait for them.
 *
 * Records gather in the open batch while at most one sealed batch is being committed. Only
 * transaction.h and engine/commit.c add any.
 */
#pragma once

#include "base/buffer.h"
#include "engine/core/turns.h"

typedef struct Batch {
    Buffer changes;
    size_t cost;        /* what its records take of the store's room */
    size_t wanted_room; /* what it asks the store for */
} Batch;

/* Waiters are woken in this order, so that replies leave before the events that they confirm. */
typedef enum Waiter {
    WAITING_CLIENT,
    WAITING_QUEUE,
    WAITER_KINDS,
} Waiter;

typedef struct Journal {
    Turns *turns;
    Batch open;
    Batch sealed;
    BatchNumber open_number;
    BatchNumber synced_number;
    BatchNumber denied_number; /* the last that got less room than it asked for */
    bool wanted;               /* someone waits for the open batch */
    Micros seal_by;            /* when to commit it even so, or NEVER */
    Storage storage;
    List waiters[WAITER_KINDS];
    List payers; /* accounts with bytes here */
} Journal;

void journal_init(Journal *journal, Turns *turns);
void journal_free(Journal *journal);
void journal_shrink(Journal *journal);

/* Charges for bytes that were added to the open batch, until it is synced. */
void journal_charge(Journal *journal, Account *payer, size_t bytes);

/* Whether the account has so much in the open batch that it should add no more. */
bool journal_is_backed_up(const Journal *journal, const Account *payer);

/* Whether records of that cost fit behind those on their way. If not, the store is asked for more.
 */
bool journal_has_room(Journal *journal, size_t cost);

/* Gives the task a turn after the next sync, and sees to it that there is one. */
void journal_wake_on_sync(Journal *journal, Task *task, Waiter kind);

void journal_seal(Journal *journal);
void journal_synced(Journal *journal);
void journal_set_storage(Journal *journal, Storage storage);

static inline bool journal_is_committing(const Journal *journal) {
    return journal->open_number > journal->synced_number + 1;
}
