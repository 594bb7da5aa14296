/* SQLite, reduced to tables of checksummed rows in key order. Every commit is synced. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/span.h"

#define DATABASE_FORMAT 2

typedef enum Table {
    TABLE_JOURNAL,
    TABLE_RUNS,
    TABLE_DEFINITIONS, /* only in format 1 */
    TABLE_SUMMARY,     /* likewise */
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
    sqlite3_stmt *begin;
    sqlite3_stmt *commit;
    uint64_t log_used; /* bytes of the log that the next commit must follow */
    uint64_t limit;
} Database;

/* Begins DRAFT_NAME with empty tables. Rows may be added until database_finish_draft closes it. */
void database_begin_draft(Database *draft);
void database_finish_draft(Database *draft);

/* Opens the store so that no file is changed or made. Returns its format, which is a known one. */
int database_inspect(Database *database, bool has_log);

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

/* The bytes in pages that hold something. */
uint64_t database_used(Database *database);

/* Finds the first row whose key is at least `key`. After that, row_next finds each later one. */
bool row_from(Database *database, Table table, uint64_t key, Row *row);
bool row_next(Database *database, Table table, Row *row);

bool row_last(Database *database, Table table, Row *row);

/* Of its body, which is not read. 0 if there is no such row. */
uint64_t row_length(Database *database, Table table, uint64_t key);

/* The key must be free. Returns the checksum. */
uint64_t row_put(Database *database, Table table, uint64_t key, Span body);

/* Deletes the rows with keys from `first` to `last`. */
void rows_delete(Database *database, Table table, uint64_t first, uint64_t last);
