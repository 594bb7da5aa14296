/*
 * SQLite, reduced to tables of checksummed rows in key order.
 *
 * A commit only writes the log. The caller syncs it when someone waits for that, so housekeeping
 * costs no sync of its own. SQLite still syncs around checkpoints, which keeps the files
 * consistent.
 */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/span.h"
#include "store/sqlite/files.h"

#define DATABASE_FORMAT 1

typedef enum Table {
    TABLE_JOURNAL,
    TABLE_RUNS,
    TABLE_DEFINITIONS,
    TABLE_SUMMARY,
    TABLE_COUNT,
} Table;

typedef enum RowQuery {
    ROW_FROM,
    ROW_LAST,
    ROW_LENGTH,
    ROW_PUT,
    ROW_DELETE,
    ROW_QUERY_COUNT,
} RowQuery;

typedef struct Row {
    uint64_t key;
    uint64_t checksum;
    Span body; /* lasts until the next call that names its table, or the commit */
} Row;

typedef struct Database {
    sqlite3 *handle;
    sqlite3_stmt *queries[TABLE_COUNT][ROW_QUERY_COUNT];
    sqlite3_stmt *page_count;
    sqlite3_stmt *free_count;
    uint64_t log_used; /* bytes of the log that the next commit must follow */
    uint64_t limit;
} Database;

typedef struct DatabaseUse {
    uint64_t used;   /* bytes in pages that hold something */
    uint64_t extent; /* up to the last such page, or a free one after it */
} DatabaseUse;

/* Writes an empty store to DRAFT_NAME. */
void database_draft(void);

/* Opens the store so that no file is changed or made, and refuses any but this format. */
void database_inspect(Database *database, bool has_log);

/* Has SQLite check its own structures. */
void database_verify(Database *database);

/* Opens, or goes on from database_inspect, for writing. */
void database_open(Database *database);

void database_close(Database *database);

void database_begin(Database *database);
void database_commit(Database *database);

/* Copies the log into the database and syncs that. The next commit starts the log afresh. */
void database_checkpoint(Database *database);

/* A change that needs more than this fails at once, rather than at a checkpoint. */
void database_set_limit(Database *database, uint64_t bytes);

DatabaseUse database_use(Database *database);

/* Rewrites all that is used, through memory and the log, so that no free page is left. */
void database_compact(Database *database);

/* Finds the first row whose key is at least `key`. */
bool row_from(Database *database, Table table, uint64_t key, Row *row);

bool row_last(Database *database, Table table, Row *row);

/* Of its body, which is not read. 0 if there is no such row. */
uint64_t row_length(Database *database, Table table, uint64_t key);

/* Replaces any row of that key. Returns the checksum. */
uint64_t row_put(Database *database, Table table, uint64_t key, Span body);

/* Deletes the rows with keys from `first` to `last`. */
void rows_delete(Database *database, Table table, uint64_t first, uint64_t last);
