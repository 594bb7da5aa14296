/*
 * The timers as of the last fold: change records by rising id, packed into rows that are keyed by
 * their last id. Every run but the last holds at least half of RUN_BYTES.
 *
 * A large definition has a row of its own, so that a fold doesn't rewrite it. Its place in the run
 * is a CHANGE_PROGRESS.
 */
#pragma once

#include "store/sqlite/backlog.h"
#include "store/sqlite/database.h"

#define RUN_BYTES (16 * 1024)
#define LARGE_SLOTS 65536

/* The large definitions whose ids share a hash. */
typedef struct LargeSlot {
    uint32_t count;
    uint32_t pages;
} LargeSlot;

typedef struct Runs {
    Database *database;
    uint64_t count;  /* of records */
    uint64_t bytes;  /* without the large definitions */
    uint64_t digest; /* all the runs' checksums, XORed: a lost or stale row changes it */
    uint64_t large_count;
    LargeSlot large[LARGE_SLOTS];
} Runs;

typedef void ChangeVisitor(void *context, const Change *change);

/* Reads and counts all the runs. Visits the live records, as the backlog changes them, by id. */
void runs_load(Runs *runs, Backlog *backlog, ChangeVisitor *visit, void *context);

/* Moves changes from the backlog into the runs, until it has written about `budget` bytes. */
void runs_fold(Runs *runs, Backlog *backlog, uint64_t budget);

/* Estimates, without reading the disk, how many bytes deleting this timer would free. */
uint64_t runs_weight_of(const Runs *runs, uint64_t id);
