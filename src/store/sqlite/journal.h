/*
 * The journal: a row for each transaction, numbered without gaps. It holds the transaction's
 * changes to objects that the runs already have, and ends with the state of the whole store, so
 * that the last row shows whether any other is lost.
 */
#pragma once

#include "base/buffer.h"
#include "store/sqlite/backlog.h"
#include "store/sqlite/database.h"

typedef struct Journal {
    Database *database;
    uint64_t trimmed; /* the key before the first row's */
    uint64_t last;    /* the last row's key */
    uint64_t synced;  /* how many of the daemon's batches are committed */
} Journal;

/* Reads it all. Returns the digest that the runs should have. */
uint64_t journal_read(Journal *journal, Backlog *backlog);

/* Writes the next row. `records` is used as scratch space, and is left as it was. */
void journal_append(Journal *journal, Buffer *records, uint64_t runs_digest);

/* Deletes the first rows, none past `last`, until it has written about `budget` bytes. */
void journal_trim(Journal *journal, uint64_t last, uint64_t budget);
