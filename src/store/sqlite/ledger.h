/*
 * The store proper, inside the child. Its state is the runs with the journal replayed over them.
 *
 * A commit appends the batch to the journal as one row. Once the journal is worth it, a pass folds
 * all its changes into the runs in key order, and then trims the rows that it covered. A pass goes
 * in slices between commits, and may be cut off anywhere: replaying a change that is already folded
 * does no harm.
 */
#pragma once

#include "store/sqlite/runs.h"
#include "store/sqlite/space.h"

typedef struct Ledger {
    Files files;
    Database database;
    Runs runs;
    Space space;
    uint64_t synced;          /* the journal's last row */
    uint64_t trimmed;         /* the row before its first */
    uint64_t pass_end;        /* the last row of the pass under way; `trimmed` if there is none */
    Backlog folding;          /* what is left of that pass */
    Backlog waiting;          /* the rows after it */
    uint64_t waiting_edits;   /* its changes to timers that exist */
    uint64_t waiting_garbage; /* about what its deletions will free */
    uint64_t debt;            /* bytes of housekeeping that must be done before the next commit */
} Ledger;

/*
 * Checks the store, visits its records, and syncs it; a missing one is made. Nothing is written
 * before all is found sound. `known_synced` is a batch that it must hold. The ledger starts zeroed.
 */
void ledger_open(Ledger *ledger, const char *folder, uint64_t known_synced, ChangeVisitor *visit,
                 void *context);

/* Returns when the batch would survive a power cut. */
void ledger_commit(Ledger *ledger, Span batch);

/* The room for new timers. If it is tight, first does all that could make more. */
uint64_t ledger_room(Ledger *ledger);

/* Call after each commit's reply: does the work that the commit didn't have to wait for. */
void ledger_catch_up(Ledger *ledger);

/* Does one slice of housekeeping. False if there was none to do. */
bool ledger_tidy(Ledger *ledger);

void ledger_close(Ledger *ledger);
