#include "store/sqlite/ledger.h"

#include <inttypes.h>
#include <sys/param.h>

#include "store/sqlite/records.h"

#define PASS_LEAST (512 * 1024)
#define PASS_MOST (64 * 1024 * 1024) /* the journal is also held in memory */

/* Housekeeping owed for each committed byte: enough to end a pass before the next is due. */
#define PACE 6

static Duties duties_of(const Ledger *ledger) {
    return (Duties){ledger->runs.count + ledger->folding.puts + ledger->waiting.puts,
                    ledger->folding.growth + ledger->waiting.growth};
}

static bool is_well_formed(const Change *change) {
    return change->id < INT64_MAX && (change->id == 0) == (change->kind == CHANGE_META);
}

/* False if a record is malformed. */
static bool add_batch(Backlog *backlog, Span batch) {
    Reader in = reader_of(batch);
    Change change;
    for (const char *start = in.at; change_take(&in, &change); start = in.at) {
        if (!is_well_formed(&change))
            return false;
        backlog_add(backlog, &change, (Span){start, (size_t)(in.at - start)});
    }
    return !in.failed;
}

static void write_summary(Ledger *ledger) {
    char summary[2 * VARINT_MAX];
    char *end = varint_put(varint_put(summary, ledger->trimmed), ledger->runs.digest);
    row_put(&ledger->database, TABLE_SUMMARY, 0, (Span){summary, (size_t)(end - summary)});
}

/* Returns the digest that the runs should have. */
static uint64_t read_summary(Ledger *ledger) {
    Row row;
    if (!row_from(&ledger->database, TABLE_SUMMARY, 0, &row))
        fail_damaged("its summary is missing");
    Reader in = reader_of(row.body);
    ledger->trimmed = ledger->pass_end = varint_take(&in);
    return varint_take(&in);
}

static void read_journal(Ledger *ledger, Backlog *backlog) {
    ledger->synced = ledger->trimmed;
    for (Row row; row_from(&ledger->database, TABLE_JOURNAL, ledger->synced + 1, &row);)
        if (row.key != ++ledger->synced || !add_batch(backlog, row.body))
            fail_damaged("batch %" PRIu64 " is missing or malformed", ledger->synced);
}

static void load(Ledger *ledger, uint64_t known_synced, ChangeVisitor *visit, void *context) {
    uint64_t digest = read_summary(ledger);
    read_journal(ledger, &ledger->folding);
    uint64_t expected = MAX(known_synced, files_read_mark(&ledger->files));
    if (ledger->synced < expected)
        fail_damaged("its last %" PRIu64 " commits are lost; deleting the file \"" LOCK_NAME
                     "\" accepts that",
                     expected - ledger->synced);
    runs_load(&ledger->runs, &ledger->folding, visit, context);
    if (ledger->runs.digest != digest)
        fail_damaged("some of its timers are missing");
    database_verify(&ledger->database);
}

void ledger_open(Ledger *ledger, const char *folder, uint64_t known_synced, ChangeVisitor *visit,
                 void *context) {
    Files *files = &ledger->files;
    ledger->runs.database = &ledger->database;
    ledger->space = (Space){.files = files, .database = &ledger->database};
    files_open(files, folder);
    if (files->database.fd < 0) {
        if (known_synced)
            fail_damaged(DATABASE_NAME " is missing");
        database_draft();
        files_adopt_draft(files);
    }
    database_inspect(&ledger->database, files->log_in_use);
    load(ledger, known_synced, visit, context);
    files_recover(files);
    database_open(&ledger->database);
    space_measure(&ledger->space);
    /* The journal that was found becomes the first pass. */
    backlog_rewind(&ledger->folding);
    ledger->pass_end = ledger->synced;
}

static bool pass_under_way(const Ledger *ledger) {
    return ledger->trimmed < ledger->pass_end;
}

/* A pass is due when it would free half as much as it has to rewrite. */
static bool pass_is_due(const Ledger *ledger) {
    uint64_t rewritten = MIN(ledger->runs.bytes, ledger->waiting_edits * RUN_BYTES);
    return ledger->waiting.bytes >= PASS_MOST ||
           ledger->waiting.bytes + ledger->waiting_garbage >= MAX(PASS_LEAST, rewritten / 2);
}

static void start_pass(Ledger *ledger) {
    ledger->folding = ledger->waiting;
    ledger->waiting = (Backlog){0};
    ledger->waiting_edits = ledger->waiting_garbage = 0;
    ledger->pass_end = ledger->synced;
}

/* Freed pages aren't written, so a long row costs little more than the page that it starts in. */
static void trim_journal(Ledger *ledger, uint64_t budget) {
    uint64_t first = ledger->trimmed + 1;
    for (uint64_t cost = 0; cost < budget && pass_under_way(ledger);) {
        uint64_t length = row_length(&ledger->database, TABLE_JOURNAL, ++ledger->trimmed);
        cost += MIN(2 * length, PAGE_BYTES) + length / 8 + 64;
    }
    rows_delete(&ledger->database, TABLE_JOURNAL, first, ledger->trimmed);
}

static void advance_pass(Ledger *ledger) {
    uint64_t slice = space_slice(&ledger->space);
    space_clear_log(&ledger->space, slice + 4 * RUN_BYTES + ledger->folding.longest);
    database_begin(&ledger->database);
    if (backlog_next_id(&ledger->folding) != BACKLOG_END)
        runs_fold(&ledger->runs, &ledger->folding, slice);
    else
        trim_journal(ledger, slice);
    write_summary(ledger);
    database_commit(&ledger->database);
    if (!pass_under_way(ledger))
        backlog_clear(&ledger->folding);
    space_measure(&ledger->space);
    space_provide(&ledger->space, duties_of(ledger));
}

static void fold_everything(Ledger *ledger) {
    while (ledger->trimmed < ledger->synced) {
        if (!pass_under_way(ledger))
            start_pass(ledger);
        advance_pass(ledger);
    }
}

bool ledger_tidy(Ledger *ledger) {
    if (!pass_under_way(ledger) && pass_is_due(ledger))
        start_pass(ledger);
    if (!pass_under_way(ledger))
        return space_shrink(&ledger->space, duties_of(ledger));
    advance_pass(ledger);
    return true;
}

/* What a batch adds to the ledger's burdens. */
typedef struct Tally {
    Duties duties;
    uint64_t edits;
    uint64_t garbage;
} Tally;

static Tally tally_of(const Ledger *ledger, Span batch) {
    Tally tally = {0};
    Reader in = reader_of(batch);
    Change change;
    for (const char *start = in.at; change_take(&in, &change); start = in.at) {
        if (!is_well_formed(&change))
            reader_fail(&in);
        tally.duties.timers += change.kind == CHANGE_PUT;
        tally.duties.unfolded += change_growth(&change, (size_t)(in.at - start));
        tally.edits += change.kind == CHANGE_PROGRESS || change.kind == CHANGE_DELETE;
        if (change.kind == CHANGE_DELETE)
            tally.garbage += runs_weight_of(&ledger->runs, change.id);
    }
    if (in.failed)
        fail("was sent a malformed batch, which is a bug in tqd");
    return tally;
}

static bool admit(Ledger *ledger, const Tally *tally, Span batch) {
    Duties duties = duties_of(ledger);
    duties.timers += tally->duties.timers;
    duties.unfolded += tally->duties.unfolded;
    return space_admit(&ledger->space, duties, batch.length);
}

/* The reserve is sized for one change of each timer, however many the batch has. */
static Span condense(Span batch, Buffer *condensed) {
    Backlog changes = {0};
    add_batch(&changes, batch);
    while (backlog_next_id(&changes) != BACKLOG_END) {
        Change net = backlog_take(&changes);
        records_add(condensed, &net);
    }
    backlog_clear(&changes);
    return buffer_span(condensed);
}

void ledger_commit(Ledger *ledger, Span batch) {
    Buffer condensed = {0};
    Tally tally = tally_of(ledger, batch);
    if (!admit(ledger, &tally, batch)) {
        space_measure(&ledger->space);
        fold_everything(ledger);
        batch = condense(batch, &condensed);
        tally = tally_of(ledger, batch);
        if (!admit(ledger, &tally, batch))
            fail("has no space left, and the disk is full; free some space");
    }
    space_clear_log(&ledger->space, batch.length);
    row_put(&ledger->database, TABLE_JOURNAL, ledger->synced + 1, batch);
    file_sync(&ledger->files.log);
    ledger->synced++;
    space_note_commit(&ledger->space, batch.length);
    add_batch(&ledger->waiting, batch);
    ledger->waiting_edits += tally.edits;
    ledger->waiting_garbage += tally.garbage;
    ledger->debt += PACE * (batch.length + MIN(tally.garbage, tally.edits * RUN_BYTES / 16));
    buffer_free(&condensed);
}

uint64_t ledger_room(Ledger *ledger) {
    Space *space = &ledger->space;
    space_measure(space);
    space_note_disk(space, duties_of(ledger));
    space_provide(space, duties_of(ledger));
    if (space_room(space, duties_of(ledger)) < ROOM_TIGHT)
        fold_everything(ledger);
    return space_room(space, duties_of(ledger));
}

void ledger_catch_up(Ledger *ledger) {
    files_write_mark(&ledger->files, ledger->synced);
    for (uint64_t slice = space_slice(&ledger->space); ledger->debt >= slice;)
        ledger->debt = ledger_tidy(ledger) ? ledger->debt - slice : 0;
}

void ledger_close(Ledger *ledger) {
    space_close(&ledger->space);
}
