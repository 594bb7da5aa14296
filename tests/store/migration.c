/* The store alone, on a store of format 1 that is written here from the model. */
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "disk.h"
#include "model.h"
#include "store/sqlite/checksum.h"

#define TABLE(name)                                                                                \
    "CREATE TABLE " name                                                                           \
    " (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, body BLOB NOT NULL);"

static uint64_t put_row(sqlite3 *database, const char *table, uint64_t key, Span body) {
    uint64_t checksum = checksum_of(key, body);
    sqlite3_stmt *insert;
    sqlite3_prepare_v2(database, text_format("INSERT INTO %s VALUES (?, ?, ?)", table), -1, &insert,
                       NULL);
    sqlite3_bind_int64(insert, 1, (int64_t)key);
    sqlite3_bind_int64(insert, 2, (int64_t)checksum);
    sqlite3_bind_blob(insert, 3, body.bytes, (int)body.length, SQLITE_STATIC);
    REQUIRE(sqlite3_step(insert) == SQLITE_DONE, "%s", sqlite3_errmsg(database));
    sqlite3_finalize(insert);
    return checksum;
}

/* Returns their digest. */
static uint64_t put_runs(sqlite3 *database, Model *model) {
    uint64_t digest = 0;
    Buffer *run = &model->batch;
    for (size_t i = 1; i < model->count; i++) {
        const Modelled *timer = &model->timers[i];
        Change change = {CHANGE_PUT, timer->id, bytes_of(timer->progress),
                         bytes_of(timer->definition)};
        if (change.definition.length >= 4096) {
            put_row(database, "definitions", change.id, change.definition);
            change.kind = CHANGE_PROGRESS;
        }
        buffer_commit(run, change_put(buffer_tail(run, change_size_bound(&change)), &change));
        if (buffer_length(run) >= 16384 || i == model->count - 1) {
            digest ^= put_row(database, "runs", change.id, buffer_span(run));
            buffer_truncate(run, 0);
        }
    }
    return digest;
}

static void run(sqlite3 *database, const char *sql) {
    REQUIRE(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
            sqlite3_errmsg(database));
}

/* As after a crash: the runs are in the database, and the journal is still in the log. */
static Model *old_store(void) {
    Model *model = model_new(NULL, 1);
    model_close(model);
    model->folder = temp_dir();
    for (int i = 0; i < 2000; i++)
        model_put(model, i % 200 ? 30 : 9000);
    buffer_truncate(&model->batch, 0);

    sqlite3 *database;
    sqlite3_open(text_format("%s/tqd.db", model->folder), &database);
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    run(database,
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; PRAGMA page_size = 4096;"
        "PRAGMA application_id = 0x74716473; PRAGMA user_version = 1;" TABLE("journal")
            TABLE("runs") TABLE("definitions") TABLE("summary"));
    char summary[2 * VARINT_MAX];
    char *end = varint_put(varint_put(summary, 7), put_runs(database, model));
    put_row(database, "summary", 0, (Span){summary, (size_t)(end - summary)});
    run(database, "PRAGMA journal_mode = WAL");
    model_progress(model, 1, 20);
    model_delete(model, 201);
    model_put_again(model, 401, 30);
    for (uint64_t batch = 8; batch <= 10; batch++) {
        model_random_changes(model, 300);
        put_row(database, "journal", batch, buffer_span(&model->batch));
        buffer_truncate(&model->batch, 0);
    }
    sqlite3_close(database);
    return model;
}

static int format_of(const Model *model) {
    return file_read(text_format("%s/tqd.db", model->folder))[63];
}

static void assert_opens_and_works(Model model) {
    model_open(&model);
    model_commit(&model);
    model_crash(&model);
    model_open(&model);
    model_close(&model);
    ck_assert_int_eq(format_of(&model), 2);
    ck_assert_int_eq(file_bytes(model.folder, "tqd.db.new"), -1);
}

TEST(a_kill_at_any_step_of_the_migration_loses_nothing) {
    Model *model = old_store();
    const char *original = model->folder;
    shim_load();
    for (int step = 1, after_the_change = 0; after_the_change < 4; step++) {
        model->folder = folder_copy(original);
        setenv("KILL_AT", text_format("%d", step), 1);
        const char *refusal = model_try_open(model);
        unsetenv("KILL_AT");
        ck_assert_ptr_nonnull(refusal);
        assert_contains(refusal, "died");
        after_the_change += format_of(model) == 2;
        ck_assert(step > 10 || !after_the_change);
        assert_opens_and_works(*model);
    }
}

TEST_AS_ROOT(a_full_disk_at_any_point_of_the_migration_loses_nothing) {
    Model *model = old_store();
    const char *disk = small_disk(4096);
    const char *folder = text_format("%s/state", disk);
    ck_assert_int_eq(process_run(.argv = STRINGS("cp", "-a", model->folder, folder))->status, 0);
    model->folder = folder;
    disk_fill(disk);
    int refusals = 0;
    for (const char *refusal; (refusal = model_try_open(model)); refusals++) {
        assert_contains(refusal, "the disk is full");
        REQUIRE(!strstr(refusal, "aside"), "%s", refusal);
        ck_assert_int_eq(format_of(model), 1);
        ck_assert_int_eq(file_bytes(folder, "tqd.db.new"), -1);
        ck_assert_int_eq(
            truncate(text_format("%s/filler", disk), file_bytes(disk, "filler") - 8192), 0);
    }
    ck_assert_int_gt(refusals, 10);
    model_thin_out(model, 100);
    model_reopen(model);
}

static const char *const edits[] = {
    "DELETE FROM summary",
    "DELETE FROM definitions",
    "DELETE FROM journal WHERE key = 9",
    "DELETE FROM runs WHERE key = (SELECT min(key) FROM runs)",
    "UPDATE definitions SET body = zeroblob(length(body))",
};

TEST_EACH(a_damaged_store_is_not_migrated, edits) {
    Model *model = old_store();
    run_sql(model->folder, edits[_i]);
    file_write(text_format("%s/lock", model->folder), "", 0);
    const char *before = folder_fingerprint(model->folder);
    assert_contains(model_try_open(model), "damaged");
    ck_assert_str_eq(folder_fingerprint(model->folder), before);
}
