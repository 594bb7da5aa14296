#include "store/sqlite/database.h"

#include <inttypes.h>
#include <stdio.h>

#include "store/sqlite/checksum.h"
#include "store/sqlite/fail.h"
#include "store/sqlite/files.h"
#include "store/sqlite/names.h"
#include "store/sqlite/vfs.h"

#define APPLICATION_ID 0x74716473 /* "tqds" */
#define COLUMNS "(key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, body BLOB NOT NULL)"
#define SQL_MAX 256

static const char *const table_names[TABLE_COUNT] = {"journal", "runs", "definitions", "summary"};

static const char *const query_texts[ROW_QUERY_COUNT][2] = {
    [ROW_FROM] = {"SELECT key, checksum, body FROM", "WHERE key >= ? ORDER BY key"},
    [ROW_LAST] = {"SELECT key, checksum, body FROM", "ORDER BY key DESC LIMIT 1"},
    [ROW_LENGTH] = {"SELECT length(body) FROM", "WHERE key = ?"},
    [ROW_PUT] = {"INSERT INTO", "(key, checksum, body) VALUES (?, ?, ?)"},
    [ROW_DELETE] = {"DELETE FROM", "WHERE key BETWEEN ? AND ?"},
};

static int check(const Database *database, int result) {
    switch (result) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return result;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        fail_damaged("%s", sqlite3_errmsg(database->handle));
    case SQLITE_BUSY:
        fail("is locked by another program; close that and try again");
    default:
        fail("met an error in SQLite %s: %s", sqlite3_libversion(),
             sqlite3_errmsg(database->handle));
    }
}

static __attribute__((format(printf, 2, 3))) void run(Database *database, const char *format, ...) {
    char sql[SQL_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sql, sizeof sql, format, arguments);
    va_end(arguments);
    check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(Database *database, const char *sql) {
    sqlite3_stmt *statement;
    check(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    return statement;
}

static int64_t answer_of(Database *database, sqlite3_stmt *statement) {
    check(database, sqlite3_step(statement));
    int64_t answer = sqlite3_column_int64(statement, 0);
    sqlite3_reset(statement);
    return answer;
}

static int64_t ask(Database *database, const char *sql) {
    sqlite3_stmt *statement = prepare(database, sql);
    int64_t answer = answer_of(database, statement);
    sqlite3_finalize(statement);
    return answer;
}

static void connect_to(Database *database, const char *uri, int flags) {
    static bool has_begun;
    /* The child has one thread. This saves a lock for each allocation, and can only be set once. */
    if (!has_begun)
        sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    has_begun = true;
    *database = (Database){0};
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI;
    check(database, sqlite3_open_v2(uri, &database->handle, flags, vfs_register()));
    /* The log's index then lives in memory, not in a third file that needs space of its own. */
    run(database, "PRAGMA locking_mode = EXCLUSIVE");
}

void database_begin_draft(Database *draft) {
    connect_to(draft, DRAFT_NAME, SQLITE_OPEN_CREATE);
    run(draft, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    run(draft, "PRAGMA page_size = %d", PAGE_BYTES);
    run(draft, "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
        DATABASE_FORMAT);
    for (Table table = 0; table <= TABLE_RUNS; table++)
        run(draft, "CREATE TABLE %s " COLUMNS, table_names[table]);
    run(draft, "BEGIN");
}

void database_finish_draft(Database *draft) {
    run(draft, "COMMIT; PRAGMA journal_mode = WAL");
    database_close(draft);
}

static void connect_to_store(Database *database, const char *uri) {
    connect_to(database, uri, 0);
    /* This also keeps SQLite from deleting the log, and the space that is reserved in it. */
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

/* With the schema known to be right, no later error of a statement can mean damage. */
static void check_schema(Database *database, Table last) {
    for (Table table = 0; table <= last; table++) {
        char sql[SQL_MAX];
        snprintf(sql, sizeof sql,
                 "SELECT count(*) FROM sqlite_master WHERE sql = 'CREATE TABLE %s " COLUMNS "'",
                 table_names[table]);
        if (!ask(database, sql))
            fail_damaged("its table %s is missing", table_names[table]);
    }
}

int database_inspect(Database *database, bool has_log) {
    connect_to_store(database, has_log ? DATABASE_NAME : "file:" DATABASE_NAME "?immutable=1");
    int64_t format = ask(database, "PRAGMA user_version");
    if (ask(database, "PRAGMA application_id") != APPLICATION_ID)
        fail("holds another program's database as " DATABASE_NAME
             "; choose another folder with --state-dir");
    if (format > DATABASE_FORMAT)
        fail("was written by a newer version of tqd (format %" PRId64
             "; this version reads up to %d) "
             "and was left untouched; upgrade tqd",
             format, DATABASE_FORMAT);
    if (format < 1 || ask(database, "PRAGMA page_size") != PAGE_BYTES)
        fail_damaged("its header is wrong");
    check_schema(database, format == 1 ? TABLE_SUMMARY : TABLE_RUNS);
    return (int)format;
}

void database_verify(Database *database) {
    if (!ask(database, "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1"))
        fail_damaged("its pages don't fit together");
}

static void end_reads(Database *database) {
    for (Table table = 0; table < TABLE_COUNT; table++) {
        sqlite3_reset(database->queries[table][ROW_FROM]);
        sqlite3_reset(database->queries[table][ROW_LAST]);
    }
}

static int note_log_use(void *context, sqlite3 *handle, const char *name, int frames) {
    (void)handle;
    (void)name;
    ((Database *)context)->log_used = (uint64_t)frames * LOG_FRAME_BYTES;
    return SQLITE_OK;
}

void database_open(Database *database) {
    end_reads(database);
    if (database->handle && sqlite3_db_readonly(database->handle, "main"))
        database_close(database);
    if (!database->handle)
        connect_to_store(database, DATABASE_NAME);
    run(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    run(database, "PRAGMA secure_delete = OFF");
    database->begin = prepare(database, "BEGIN");
    database->commit = prepare(database, "COMMIT");
    /* This takes the place of automatic checkpoints. */
    sqlite3_wal_hook(database->handle, note_log_use, database);
    database_checkpoint(database);
}

void database_close(Database *database) {
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(database->handle, NULL));)
        sqlite3_finalize(statement);
    check(database, sqlite3_close(database->handle));
    *database = (Database){0};
}

void database_begin(Database *database) {
    end_reads(database);
    answer_of(database, database->begin);
}

void database_commit(Database *database) {
    end_reads(database);
    answer_of(database, database->commit);
}

void database_checkpoint(Database *database) {
    end_reads(database);
    check(database,
          sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL));
    database->log_used = 0;
}

void database_set_limit(Database *database, uint64_t bytes) {
    if (bytes != database->limit)
        run(database, "PRAGMA max_page_count = %" PRIu64, bytes / PAGE_BYTES);
    database->limit = bytes;
}

uint64_t database_used(Database *database) {
    return (uint64_t)(ask(database, "PRAGMA page_count") - ask(database, "PRAGMA freelist_count")) *
           PAGE_BYTES;
}

static sqlite3_stmt *query(Database *database, Table table, RowQuery which) {
    sqlite3_stmt **queries = database->queries[table];
    sqlite3_reset(queries[ROW_FROM]);
    sqlite3_reset(queries[ROW_LAST]);
    if (!queries[which]) {
        char sql[SQL_MAX];
        snprintf(sql, sizeof sql, "%s %s %s", query_texts[which][0], table_names[table],
                 query_texts[which][1]);
        queries[which] = prepare(database, sql);
    }
    return queries[which];
}

static bool read_row(Database *database, Table table, sqlite3_stmt *select, Row *row) {
    if (check(database, sqlite3_step(select)) == SQLITE_DONE)
        return false;
    row->key = (uint64_t)sqlite3_column_int64(select, 0);
    row->checksum = (uint64_t)sqlite3_column_int64(select, 1);
    row->body.bytes = sqlite3_column_blob(select, 2);
    row->body.length = (size_t)sqlite3_column_bytes(select, 2);
    if (!row->body.bytes && sqlite3_errcode(database->handle) == SQLITE_NOMEM)
        check(database, SQLITE_NOMEM);
    if (row->checksum != checksum_of(row->key, row->body))
        fail_damaged("row %" PRIu64 " of %s has the wrong checksum", row->key, table_names[table]);
    return true;
}

bool row_from(Database *database, Table table, uint64_t key, Row *row) {
    sqlite3_stmt *select = query(database, table, ROW_FROM);
    sqlite3_bind_int64(select, 1, (int64_t)key);
    return read_row(database, table, select, row);
}

bool row_next(Database *database, Table table, Row *row) {
    uint64_t before = row->key;
    if (!read_row(database, table, database->queries[table][ROW_FROM], row))
        return false;
    if (row->key <= before)
        fail_damaged("the rows of %s are out of order", table_names[table]);
    return true;
}

bool row_last(Database *database, Table table, Row *row) {
    return read_row(database, table, query(database, table, ROW_LAST), row);
}

uint64_t row_length(Database *database, Table table, uint64_t key) {
    sqlite3_stmt *select = query(database, table, ROW_LENGTH);
    sqlite3_bind_int64(select, 1, (int64_t)key);
    return (uint64_t)answer_of(database, select);
}

static void write_rows(Database *database, sqlite3_stmt *statement, uint64_t first,
                       uint64_t second) {
    sqlite3_bind_int64(statement, 1, (int64_t)first);
    sqlite3_bind_int64(statement, 2, (int64_t)second);
    check(database, sqlite3_step(statement));
    check(database, sqlite3_reset(statement));
}

uint64_t row_put(Database *database, Table table, uint64_t key, Span body) {
    sqlite3_stmt *insert = query(database, table, ROW_PUT);
    uint64_t checksum = checksum_of(key, body);
    check(database, sqlite3_bind_blob64(insert, 3, body.length ? body.bytes : "", body.length,
                                        SQLITE_STATIC));
    write_rows(database, insert, key, checksum);
    return checksum;
}

void rows_delete(Database *database, Table table, uint64_t first, uint64_t last) {
    write_rows(database, query(database, table, ROW_DELETE), first, last);
}
