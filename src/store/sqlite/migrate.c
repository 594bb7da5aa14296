#include "store/sqlite/migrate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/sqlite/journal.h"
#include "store/sqlite/records.h"
#include "store/sqlite/runs.h"

typedef struct Draft {
    Database database;
    Runs runs;
    Buffer records; /* that are not in a row yet */
    Database *old;
} Draft;

static Draft *draft_begin(Database *old) {
    Draft *draft = must_have(calloc(1, sizeof *draft));
    draft->runs.database = &draft->database;
    draft->old = old;
    database_begin_draft(&draft->database);
    return draft;
}

static void draft_flush(Draft *draft) {
    runs_insert(&draft->runs, buffer_span(&draft->records));
    buffer_truncate(&draft->records, 0);
}

static void draft_finish(Draft *draft, uint64_t synced) {
    draft_flush(draft);
    Journal journal = {.database = &draft->database, .synced = synced};
    journal_append(&journal, &draft->records, draft->runs.digest);
    database_finish_draft(&draft->database);
    buffer_free(&draft->records);
    free(draft);
}

void migrate_from_nothing(Files *files) {
    draft_finish(draft_begin(NULL), 0);
    files_write_mark(files, 0);
    files_adopt_draft(files, files_open_draft());
}

/* In format 1's runs, a progress record stands for a timer whose definition has its own row. */
static void copy_object(void *context, const Change *stored) {
    Draft *draft = context;
    Change change = *stored;
    if (change.kind == CHANGE_PROGRESS) {
        Row row;
        if (!row_from(draft->old, TABLE_DEFINITIONS, change.id, &row) || row.key != change.id)
            fail_damaged("the definition of timer %" PRIu64 " is missing", change.id);
        change = (Change){CHANGE_PUT, change.id, change.progress, row.body};
    }
    records_add(&draft->records, &change);
    if (buffer_length(&draft->records) >= RUN_BYTES)
        draft_flush(draft);
}

/* Format 1 has a journal row for each batch after those that its summary counts. Returns the number
 * of the last, and the digest that the runs should have. */
static uint64_t read_old_journal(Database *old, Backlog *backlog, uint64_t *digest) {
    Row row;
    if (!row_from(old, TABLE_SUMMARY, 0, &row))
        fail_damaged("its summary is missing");
    Reader summary = reader_of(row.body);
    uint64_t synced = varint_take(&summary);
    *digest = varint_take(&summary);
    for (bool found = row_from(old, TABLE_JOURNAL, synced + 1, &row); found;
         found = row_next(old, TABLE_JOURNAL, &row))
        if (row.key != ++synced || !backlog_add(backlog, row.body))
            fail_damaged("batch %" PRIu64 " is missing or malformed", synced);
    return synced;
}

void migrate_from_format_1(Files *files, Database *old) {
    Backlog backlog = {0};
    uint64_t digest;
    uint64_t synced = read_old_journal(old, &backlog, &digest);
    files_check_mark(files, synced, 0);

    Runs *old_runs = must_have(calloc(1, sizeof *old_runs));
    old_runs->database = old;
    Draft *draft = draft_begin(old);
    runs_load(old_runs, &backlog, copy_object, draft);
    if (old_runs->digest != digest)
        fail_damaged("some of its timers are missing");
    draft_finish(draft, synced);
    backlog_clear(&backlog);
    free(old_runs);

    /* The old log must be empty before the new database lies beside it. */
    files_recover(files);
    database_open(old);
    database_close(old);
    files_retire_log(files);
    close(files->database.fd);
    files_adopt_draft(files, files_open_draft());
}
