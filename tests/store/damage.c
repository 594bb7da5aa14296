/* The store alone, on files that someone or something else has changed. */
#include <sqlite3.h>
#include <unistd.h>

#include "disk.h"
#include "model.h"

static const char *path_of(const Model *model, const char *name) {
    return text_format("%s/%s", model->folder, name);
}

/* Has rows in every table. */
static Model *varied_store(void) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 3, 10000);
    model_fill(model, 30000, 30);
    model_reopen(model);
    model_fill(model, 1, 30);
    model_fill(model, 1, 30);
    return model;
}

static void assert_refused(Model *model, const char *reason) {
    const char *before = folder_fingerprint(model->folder);
    const char *refusal = model_try_open(model);
    ck_assert_ptr_nonnull(refusal);
    assert_contains(refusal, reason);
    assert_contains(refusal, model->folder);
    bool is_damage = !strstr(reason, "newer version") && !strstr(reason, "another program");
    ck_assert_int_eq(strstr(refusal, "aside") != NULL, is_damage);
    ck_assert_int_eq(strstr(refusal, "damaged") != NULL, is_damage);
    ck_assert_str_eq(folder_fingerprint(model->folder), before);
}

static const struct {
    const char *sql;
    const char *reason;
} edits[] = {
    {"PRAGMA user_version = 3", "newer version"},
    {"PRAGMA user_version = 0", "damaged"},
    {"PRAGMA application_id = 0", "another program"},
    {"DROP TABLE runs", "damaged"},
    {"DELETE FROM journal", "damaged"},
    {"DELETE FROM journal WHERE key = (SELECT min(key) FROM journal)", "missing"},
    {"DELETE FROM journal WHERE key = (SELECT max(key) FROM journal)", "lost"},
    {"DELETE FROM journal WHERE key = (SELECT max(key) - 1 FROM journal)", "missing"},
    {"UPDATE runs SET body = substr(body, 2)", "checksum"},
    {"UPDATE journal SET body = zeroblob(length(body))", "checksum"},
    {"DELETE FROM runs WHERE key = (SELECT min(key) FROM runs)", "missing"},
    {"DELETE FROM runs WHERE key = (SELECT max(key) FROM runs)", "missing"},
};

TEST_EACH(an_edited_store_is_refused, edits) {
    Model *model = varied_store();
    model_close(model);
    run_sql(model->folder, edits[_i].sql);
    assert_refused(model, edits[_i].reason);
}

static const off_t lengths[] = {0, 10, 100, 4096, 50000};

TEST_EACH(a_truncated_store_is_refused, lengths) {
    Model *model = varied_store();
    model_close(model);
    ck_assert_int_eq(truncate(path_of(model, "tqd.db"), lengths[_i]), 0);
    assert_refused(model, "damaged");
}

static const char *const names[] = {"tqd.db", "tqd.db-wal"};

TEST_EACH(a_foreign_file_is_refused, names) {
    Model *model = varied_store();
    model_close(model);
    file_write(path_of(model, names[_i]), "a shopping list", 15);
    assert_refused(model, "damaged");
}

TEST_EACH(a_file_that_goes_missing_after_a_crash_is_noticed, names) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 1, 30);
    model_fill(model, 1, 30);
    model_crash(model);
    ck_assert_int_eq(unlink(path_of(model, names[_i])), 0);
    assert_refused(model, "damaged");
}

TEST(damage_in_the_log_is_not_taken_for_its_end) {
    Model *model = model_new(NULL, 1);
    for (int i = 0; i < 5; i++)
        model_fill(model, 1, 30);
    model_crash(model);
    file_patch(path_of(model, "tqd.db-wal"), 6000, "rot", 3);
    assert_refused(model, "commits are lost");
    ck_assert_int_eq(unlink(path_of(model, "lock")), 0);
    model->count = 2;
    model_open(model);
}

static void assert_not_called_damage(const char *refusal, const char *cause) {
    ck_assert_ptr_nonnull(refusal);
    assert_contains(refusal, cause);
    REQUIRE(!strstr(refusal, "damage") && !strstr(refusal, "aside"), "%s", refusal);
}

static const char *const faults[] = {"fail", "fail-reads"};

TEST_EACH(a_failing_disk_is_not_called_damage, faults) {
    shim_load();
    Model *model = varied_store();
    model_close(model);
    shim_set(faults[_i], true);
    assert_not_called_damage(model_try_open(model), "Input/output error");
    shim_set(faults[_i], false);
    model_open(model);
}

TEST(a_database_that_is_in_use_is_not_called_damage) {
    Model *model = varied_store();
    model_close(model);
    sqlite3 *other;
    sqlite3_open(path_of(model, "tqd.db"), &other);
    ck_assert_int_eq(sqlite3_exec(other, "BEGIN EXCLUSIVE; DELETE FROM runs", NULL, NULL, NULL),
                     SQLITE_OK);
    assert_not_called_damage(model_try_open(model), "locked by another program");
    sqlite3_close(other);
    model_open(model);
}

TEST(the_database_alone_is_a_whole_backup_after_a_clean_stop) {
    Model *model = varied_store();
    model_close(model);
    const char *backup = temp_dir();
    run_sql(model->folder, text_format("VACUUM INTO '%s/tqd.db'", backup));
    model->folder = backup;
    model_open(model);
    model_fill(model, 10, 30);
    model_crash(model);
    model_open(model);
}

TEST(random_damage_is_refused_or_harmless) {
    Model *model = varied_store();
    model_close(model);
    const char *path = path_of(model, "tqd.db");
    const char *sound = folder_copy(model->folder);
    const char *original = file_read(path);
    int refusals = 0;
    for (int round = 0; round < 60; round++) {
        /* Every other one hits the start of a page, where SQLite's own structures are. */
        uint32_t at = 4096 * model_random(model, 300) + model_random(model, round % 2 ? 16 : 4096);
        char flipped = (char)(original[at] ^ 1 << model_random(model, 8));
        model->folder = folder_copy(sound);
        file_patch(path_of(model, "tqd.db"), at, &flipped, 1);
        const char *refusal = model_try_open(model);
        if (refusal)
            assert_contains(refusal, "damaged");
        refusals += refusal != NULL;
        model_close(model);
    }
    ck_assert_int_gt(refusals, 10);
}
