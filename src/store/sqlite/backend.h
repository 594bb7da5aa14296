/*
 * The SQLite store. Its state is the runs with the journal replayed over them.
 *
 * A commit appends a batch's new objects to the runs, and its other records to the journal. (A
 * very short batch goes to the journal whole, which writes one page less.) Once
 * the journal is worth it, a pass merges all its records into the runs in key order, and then trims
 * the rows that it covered. A pass goes in slices between commits, and may be cut off anywhere:
 * replaying a record that is already merged does no harm.
 */
#pragma once

#include "store/sqlite/compaction.h"
#include "store/sqlite/journal.h"
#include "store/sqlite/runs.h"
#include "store/sqlite/space.h"

typedef struct Backend {
    Files files;
    Database database;
    Journal journal;
    Runs runs;
    Space space;
    Compaction compaction;
    uint64_t top_id;    /* no record so far has a higher id */
    Buffer additions;   /* of the transaction under way: records for the runs */
    Buffer edits;       /* and for the journal */
    uint64_t pass_end;  /* the last journal row of the latest pass */
    Backlog merging;    /* that pass's records */
    Backlog waiting;    /* those after it */
    uint64_t garbage;   /* about what merging and trimming those will free */
    uint64_t work_owed; /* bytes of housekeeping that the commits so far call for */
} Backend;

/*
 * Checks the store, visits its objects, and syncs it. A missing one is made, and an older one is
 * migrated. Nothing is changed before all is found sound. `known_synced` is a batch that it must
 * hold. The backend starts zeroed.
 */
void backend_open(Backend *backend, const char *folder, uint64_t known_synced,
                  ChangeVisitor *visit);

/* Returns when the batch would survive a power cut. */
void backend_commit(Backend *backend, Span batch);

/* What store_room says. If it is short, first does some of the work that could make more. */
uint64_t backend_room(Backend *backend, uint64_t wanted);

/* Call after each commit's reply: does the work that the commit didn't have to wait for. */
void backend_catch_up(Backend *backend);

bool backend_has_housekeeping(const Backend *backend);

/* Does one slice of housekeeping. False if there was none to do. */
bool backend_do_housekeeping(Backend *backend);

void backend_close(Backend *backend);
