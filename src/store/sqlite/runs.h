/*
 * The runs: rows that hold one record for each object, by rising id, and are keyed by their last.
 * New objects have the highest ids, so they are appended, and stay in place until a merge brings
 * changes to their row.
 */
#pragma once

#include "store/sqlite/backlog.h"
#include "store/sqlite/database.h"

/* A row ends with the record that brings it to this length. */
#define RUN_BYTES (32 * 1024)
#define LARGE_SLOTS 65536

/* The records of a page or more whose ids share a hash. */
typedef struct LargeSlot {
    uint32_t count;
    uint32_t pages;
} LargeSlot;

typedef struct Runs {
    Database *database;
    uint64_t count; /* of records */
    uint64_t bytes;
    uint64_t digest;  /* all the rows' checksums, XORed: a lost or stale row changes it */
    uint64_t longest; /* no record is longer */
    uint64_t large_bytes;
    LargeSlot large[LARGE_SLOTS];
} Runs;

typedef void ChangeVisitor(void *context, const Change *change);

/* Reads and counts all the rows, and visits each live object as the backlog changes it, by rising
 * id. Returns the last row's key. */
uint64_t runs_load(Runs *runs, Backlog *backlog, ChangeVisitor *visit, void *context);

/* Stores records by rising id, from a range of ids in which no row has any. */
void runs_insert(Runs *runs, Span records);

/* Moves changes from the backlog into the rows, until it has done about `budget` bytes of work. It
 * writes at most twice that, one more row, and one more record. */
void runs_merge(Runs *runs, Backlog *backlog, uint64_t budget);

/* Estimates, without reading the disk, the length of an object's record. */
uint64_t runs_guess_length(const Runs *runs, uint64_t id);
