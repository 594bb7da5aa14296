#include "store/sqlite/backend.h"

#include <sys/param.h>

#include "store/sqlite/migrate.h"
#include "store/sqlite/names.h"
#include "store/sqlite/records.h"

#define PASS_LEAST (512 * 1024)
#define PASS_LEAST_WHEN_SHORT (16 * 1024)
#define BACKLOG_MOST (32 * 1024 * 1024)
#define SHORT_BATCH 1024
#define JOURNAL_ROW_BYTES 48 /* besides its records */
#define SCRATCH_KEPT (4 * 1024 * 1024)

/* Housekeeping for each byte of garbage: enough to end a pass before the next is due. */
#define PACE 4
/* How much of it a small commit can be made to wait for. */
#define PAUSE_MOST (1024 * 1024)
#define SLICES_FOR_ROOM 32

static Contents contents_of(const Backend *backend) {
    const Backlog *merging = &backend->merging;
    const Backlog *waiting = &backend->waiting;
    return (Contents){backend->runs.count + merging->puts + waiting->puts, backend->runs.bytes,
                      merging->bytes + waiting->bytes,
                      MAX(backend->runs.longest, MAX(merging->longest, waiting->longest))};
}

/* Opening */

static void inspect(Backend *backend, uint64_t known_synced) {
    Files *files = &backend->files;
    if (files->database.fd < 0) {
        if (known_synced)
            fail_damaged(DATABASE_NAME " is missing");
        migrate_from_nothing(files);
    }
    if (database_inspect(&backend->database, files->log_in_use) == 1) {
        migrate_from_format_1(files, &backend->database);
        database_inspect(&backend->database, files->log_in_use);
    }
}

static void load(Backend *backend, uint64_t known_synced, ChangeVisitor *visit) {
    uint64_t digest = journal_read(&backend->journal, &backend->merging);
    files_check_mark(&backend->files, backend->journal.synced, known_synced);
    uint64_t last_in_runs = runs_load(&backend->runs, &backend->merging, visit, NULL);
    if (backend->runs.digest != digest)
        fail_damaged("some of its timers are missing");
    database_verify(&backend->database);
    backend->top_id = MAX(last_in_runs, backend->merging.top_id);
    /* The journal that was found becomes the first pass. */
    backlog_rewind(&backend->merging);
    backend->pass_end = backend->merging.count ? backend->journal.last : 0;
}

void backend_open(Backend *backend, const char *folder, uint64_t known_synced,
                  ChangeVisitor *visit) {
    backend->runs.database = backend->journal.database = &backend->database;
    backend->space = (Space){.files = &backend->files, .database = &backend->database};
    files_open(&backend->files, folder);
    inspect(backend, known_synced);
    load(backend, known_synced, visit);
    files_recover(&backend->files);
    database_open(&backend->database);
    space_measure(&backend->space);
}

void backend_close(Backend *backend) {
    compaction_abandon(&backend->compaction);
    space_close(&backend->space);
}

/* Housekeeping */

static bool pass_is_under_way(const Backend *backend) {
    return backend->journal.trimmed < backend->pass_end;
}

/* A pass is due when it would free half as much as it has to rewrite, or sooner for lack of space.
 * Only that lack is worth giving up a compaction for. */
static bool pass_is_due(const Backend *backend) {
    if (backend->space.is_short && backend->garbage >= PASS_LEAST_WHEN_SHORT)
        return true;
    uint64_t rewritten = MIN(backend->runs.bytes, backend->waiting.count * RUN_BYTES);
    return backend->garbage >= MAX(PASS_LEAST, rewritten / 2) &&
           !compaction_is_copying(&backend->compaction);
}

/* On a full copy-on-write disk, rewriting rows would use up the reserve, and free nothing. */
static bool has_pass(const Backend *backend) {
    return backlog_size(&backend->waiting) >= BACKLOG_MOST ||
           (backend->space.reserve_is_whole &&
            (pass_is_under_way(backend) || pass_is_due(backend)));
}

/* Does one slice of a pass, which it starts if none is under way. */
static void advance_pass(Backend *backend) {
    if (!pass_is_under_way(backend)) {
        compaction_abandon(&backend->compaction);
        backend->merging = backend->waiting;
        backend->waiting = (Backlog){0};
        backend->garbage = 0;
        backend->pass_end = backend->journal.last;
    }
    uint64_t budget = space_begin_slice(&backend->space, contents_of(backend));
    database_begin(&backend->database);
    if (backlog_next_id(&backend->merging) != BACKLOG_END) {
        runs_merge(&backend->runs, &backend->merging, budget);
    } else {
        backlog_clear(&backend->merging);
        journal_trim(&backend->journal, backend->pass_end, budget);
    }
    Buffer no_records = {0};
    journal_append(&backend->journal, &no_records, backend->runs.digest);
    buffer_free(&no_records);
    database_commit(&backend->database);
    space_measure(&backend->space);
}

static bool has_urgent_work(const Backend *backend) {
    return has_pass(backend) || compaction_is_under_way(&backend->compaction);
}

bool backend_has_housekeeping(const Backend *backend) {
    return has_urgent_work(backend) || space_is_oversized(&backend->space, contents_of(backend)) ||
           space_log_is_oversized(&backend->space, contents_of(backend));
}

bool backend_do_housekeeping(Backend *backend) {
    Space *space = &backend->space;
    Contents contents = contents_of(backend);
    if (has_pass(backend)) {
        advance_pass(backend);
        return true;
    }
    if (compaction_is_under_way(&backend->compaction) || space_is_oversized(space, contents))
        return compaction_advance(&backend->compaction, space, contents);
    if (space_log_is_oversized(space, contents)) {
        space_close(space);
        space_reopen(space, space_needed(space, contents));
    }
    return false;
}

void backend_catch_up(Backend *backend) {
    files_write_mark(&backend->files, backend->journal.synced);
    for (; has_urgent_work(backend) && backend->work_owed >= SLICE_MOST;
         backend->work_owed -= SLICE_MOST)
        backend_do_housekeeping(backend);
    if (!has_urgent_work(backend))
        backend->work_owed = 0;
}

uint64_t backend_room(Backend *backend, uint64_t wanted) {
    Space *space = &backend->space;
    space_offer(space, contents_of(backend), wanted);
    for (int i = 0; i < SLICES_FOR_ROOM && space->room <= wanted && has_pass(backend); i++) {
        advance_pass(backend);
        space_offer(space, contents_of(backend), wanted);
    }
    return space->room;
}

/* Committing */

/* The part of a batch that makes one transaction. */
typedef struct Piece {
    size_t length;
    size_t count;
    uint64_t top_id;
} Piece;

/* Sorts records into `additions` and `edits`, until it has taken `most` bytes. */
static Piece sort_records(Backend *backend, Span batch, size_t most) {
    buffer_truncate(&backend->additions, 0);
    buffer_truncate(&backend->edits, 0);
    Piece piece = {.top_id = backend->top_id};
    Reader in = reader_of(batch);
    Span record;
    for (Change change; piece.length < most && records_take(&in, &change, &record); piece.count++) {
        if (piece.count && piece.length + record.length > most)
            break;
        bool is_new =
            change.kind == CHANGE_PUT && change.id > piece.top_id && batch.length > SHORT_BATCH;
        records_copy(is_new ? &backend->additions : &backend->edits, record);
        piece.top_id = MAX(piece.top_id, change.id);
        piece.length += record.length;
    }
    if (in.failed)
        fail("was sent a malformed batch, which is a bug in tqd");
    return piece;
}

static bool admit(Backend *backend, Piece piece) {
    Contents contents = contents_of(backend);
    contents.unmerged += buffer_length(&backend->edits);
    return space_admit(&backend->space, contents, piece.length);
}

/* On a full disk, it makes space by merging the whole journal, and then by taking fewer records. */
static Piece choose_piece(Backend *backend, Span batch) {
    Piece piece = sort_records(backend, batch, batch.length);
    if (admit(backend, piece))
        return piece;
    space_measure(&backend->space);
    for (uint64_t last = backend->journal.last; backend->journal.trimmed < last;)
        advance_pass(backend);
    while (!admit(backend, piece)) {
        if (piece.count <= 1)
            fail("has no space left, and the disk is full; free some space");
        piece = sort_records(backend, batch, piece.length / 2);
    }
    return piece;
}

static uint64_t garbage_in(const Backend *backend, Span edits) {
    uint64_t garbage = JOURNAL_ROW_BYTES + edits.length;
    Reader in = reader_of(edits);
    for (Change change; change_take(&in, &change);)
        if (change.kind == CHANGE_DELETE)
            garbage += runs_guess_length(&backend->runs, change.id);
    return garbage;
}

/*
 * A short batch can make gigabytes of garbage, so the pause after it is limited. Only when the
 * backlog is at its limit must a pass keep pace, and end before the backlog has doubled.
 */
static void note_edits(Backend *backend, Span edits, size_t batch_length) {
    uint64_t garbage = garbage_in(backend, edits);
    uint64_t size = backlog_size(&backend->waiting);
    backlog_add(&backend->waiting, edits);
    backend->garbage += garbage;
    backend->work_owed += MIN(PACE * garbage, PAUSE_MOST + PACE * (uint64_t)batch_length);
    if (compaction_is_copying(&backend->compaction))
        backend->work_owed += batch_length;
    if (size >= BACKLOG_MOST)
        backend->work_owed +=
            (backlog_size(&backend->waiting) - size) * (2 * backend->runs.bytes / BACKLOG_MOST);
}

void backend_commit(Backend *backend, Span batch) {
    do {
        Piece piece = choose_piece(backend, batch);
        batch = (Span){batch.bytes + piece.length, batch.length - piece.length};
        backend->top_id = piece.top_id;
        backend->journal.synced += batch.length == 0;
        database_begin(&backend->database);
        runs_insert(&backend->runs, buffer_span(&backend->additions));
        journal_append(&backend->journal, &backend->edits, backend->runs.digest);
        database_commit(&backend->database);
        note_edits(backend, buffer_span(&backend->edits), piece.length);
    } while (batch.length);
    space_note_batch(&backend->space);
    if (backend->additions.capacity + backend->edits.capacity > SCRATCH_KEPT) {
        buffer_free(&backend->additions);
        buffer_free(&backend->edits);
    }
}
