#include "store/sqlite/database.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "store/sqlite/checksum.h"
#include "store/sqlite/fail.h"

#define APPLICATION_ID 0x74716473 /* "tqds" */
#define SQL_MAX 160

static const char *const table_names[TABLE_COUNT] = {"journal", "runs", "definitions", "summary"};

static const char *const query_texts[ROW_QUERY_COUNT][2] = {
    [ROW_FROM] = {"SELECT key, checksum, body FROM", "WHERE key >= ? ORDER BY key LIMIT 1"},
    [ROW_LAST] = {"SELECT key, checksum, body FROM", "ORDER BY key DESC LIMIT 1"},
    [ROW_LENGTH] = {"SELECT length(body) FROM", "WHERE key = ?"},
    [ROW_PUT] = {"REPLACE INTO", "(key, checksum, body) VALUES (?, ?, ?)"},
    [ROW_DELETE] = {"DELETE FROM", "WHERE key BETWEEN ? AND ?"},
};

static noreturn void fail_on_disk(int result, int error) {
    files_excuse_creation(error);
    fail("is failing: %s (%s)", sqlite3_errstr(result),
         error ? strerror(error) : "no reason given");
}

static int check(const Database *database, int result) {
    switch (result) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return result;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR: /* our statements are fixed, so the schema is not ours */
        fail_damaged("%s", sqlite3_errmsg(database->handle));
    case SQLITE_BUSY:
        fail("is locked by another program; close that and try again");
    default:
        fail_on_disk(result,
                     result == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database->handle));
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

/* A checkpoint would cut the database back to its contents, and so give the reserve away. */
static int keep_size(int fd, off_t size) {
    (void)fd;
    (void)size;
    return 0;
}

static void connect_to(Database *database, const char *uri, int flags) {
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "ftruncate", (sqlite3_syscall_ptr)keep_size);
    *database = (Database){0};
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    check(database, sqlite3_open_v2(uri, &database->handle, flags, NULL));
    /* The log's index then lives in memory, not in a third file that needs space of its own. */
    run(database, "PRAGMA locking_mode = EXCLUSIVE");
    run(database, "PRAGMA temp_store = MEMORY");
}

void database_draft(void) {
    Database draft;
    unlink(DRAFT_NAME);
    connect_to(&draft, DRAFT_NAME, SQLITE_OPEN_CREATE);
    run(&draft, "PRAGMA page_size = %d; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
        PAGE_BYTES);
    run(&draft, "PRAGMA application_id = %d", APPLICATION_ID);
    run(&draft, "PRAGMA user_version = %d", DATABASE_FORMAT);
    for (Table table = 0; table < TABLE_COUNT; table++)
        run(&draft,
            "CREATE TABLE %s (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, "
            "body BLOB NOT NULL)",
            table_names[table]);
    row_put(&draft, TABLE_SUMMARY, 0, SPAN("\0\0"));
    run(&draft, "PRAGMA journal_mode = WAL");
    database_close(&draft);
}

static void connect_to_store(Database *database, const char *uri) {
    connect_to(database, uri, 0);
    /* This also keeps SQLite from deleting the log, and the space that is reserved in it. */
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

void database_inspect(Database *database, bool has_log) {
    connect_to_store(database, has_log ? DATABASE_NAME : "file:" DATABASE_NAME "?immutable=1");
    int64_t format = ask(database, "PRAGMA user_version");
    if (ask(database, "PRAGMA application_id") != APPLICATION_ID)
        fail_damaged(DATABASE_NAME " is another program's database");
    if (format > DATABASE_FORMAT)
        fail("was written by a newer version of tqd (format %" PRId64 "; this version reads %d) "
             "and was left untouched; upgrade tqd, or move the folder aside to start without its "
             "timers",
             format, DATABASE_FORMAT);
    if (format != DATABASE_FORMAT || ask(database, "PRAGMA page_size") != PAGE_BYTES)
        fail_damaged("its header is wrong");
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
    run(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    run(database, "PRAGMA secure_delete = OFF");
    database->page_count = prepare(database, "PRAGMA page_count");
    database->free_count = prepare(database, "PRAGMA freelist_count");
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
    run(database, "BEGIN");
}

void database_commit(Database *database) {
    end_reads(database);
    run(database, "COMMIT");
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

DatabaseUse database_use(Database *database) {
    uint64_t extent = (uint64_t)answer_of(database, database->page_count) * PAGE_BYTES;
    uint64_t unused = (uint64_t)answer_of(database, database->free_count) * PAGE_BYTES;
    return (DatabaseUse){extent - unused, extent};
}

/* An incremental vacuum would pause less, but its time grows with the square of the free pages. */
void database_compact(Database *database) {
    end_reads(database);
    run(database, "VACUUM");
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
    if (row->checksum != checksum_of(row->key, row->body))
        fail_damaged("row %" PRIu64 " of %s has the wrong checksum", row->key, table_names[table]);
    return true;
}

bool row_from(Database *database, Table table, uint64_t key, Row *row) {
    sqlite3_stmt *select = query(database, table, ROW_FROM);
    sqlite3_bind_int64(select, 1, (int64_t)key);
    if (!read_row(database, table, select, row))
        return false;
    if (row->key < key)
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
