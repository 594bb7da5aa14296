#include "store/sqlite/runs.h"

#include <inttypes.h>

#include "store/sqlite/checksum.h"
#include "store/sqlite/records.h"

/* Below a page, a row of its own could waste as much space as it fills. */
#define LARGE_DEFINITION PAGE_BYTES

/* One slice of a fold: runs are taken out of the table, merged with the changes, and packed anew.
 */
typedef struct Fold {
    Runs *runs;
    Backlog *backlog;
    int64_t budget;
    Buffer taken;     /* the run being merged */
    Buffer packed;    /* what has come out of the merge and is not in a row yet */
    uint64_t last_id; /* in `packed` */
    size_t cut;       /* where `packed` first reached RUN_BYTES, or 0 */
    uint64_t cut_id;
} Fold;

static size_t slot_of(uint64_t id) {
    return checksum_step(0, id) % LARGE_SLOTS;
}

static void count_large(Runs *runs, uint64_t id, Span definition, int sign) {
    LargeSlot *slot = &runs->large[slot_of(id)];
    slot->count += (uint32_t)sign;
    slot->pages += (uint32_t)(sign * (int)(definition.length / PAGE_BYTES));
    runs->large_count += (uint64_t)sign;
}

uint64_t runs_weight_of(const Runs *runs, uint64_t id) {
    uint64_t weight = runs->count ? runs->bytes / runs->count : 0;
    if (runs->large_count) {
        LargeSlot slot = runs->large[slot_of(id)];
        weight += slot.count ? (uint64_t)slot.pages * PAGE_BYTES / slot.count : 0;
    }
    return weight;
}

static Span large_definition(Runs *runs, uint64_t id) {
    Row row;
    if (!row_from(runs->database, TABLE_DEFINITIONS, id, &row) || row.key != id)
        fail_damaged("the definition of timer %" PRIu64 " is missing", id);
    return row.body;
}

static bool take_stored(Reader *in, Change *stored) {
    if (change_take(in, stored))
        return true;
    if (in->failed)
        fail_damaged("a run holds a malformed record");
    return false;
}

static bool is_whole(const Change *change) {
    return change->kind == CHANGE_PUT || change->kind == CHANGE_META;
}

static void visit_new_below(Backlog *backlog, uint64_t id, ChangeVisitor *visit, void *context) {
    while (backlog_next_id(backlog) < id) {
        Change change = backlog_take(backlog);
        if (is_whole(&change))
            visit(context, &change);
    }
}

void runs_load(Runs *runs, Backlog *backlog, ChangeVisitor *visit, void *context) {
    Row row;
    for (uint64_t key = 0; row_from(runs->database, TABLE_RUNS, key, &row); key = row.key + 1) {
        runs->bytes += row.body.length;
        runs->digest ^= row.checksum;
        Reader in = reader_of(row.body);
        for (Change stored; take_stored(&in, &stored); runs->count++) {
            visit_new_below(backlog, stored.id, visit, context);
            if (stored.kind == CHANGE_PROGRESS) {
                stored.kind = CHANGE_PUT;
                stored.definition = large_definition(runs, stored.id);
                count_large(runs, stored.id, stored.definition, +1);
            }
            if (backlog_next_id(backlog) == stored.id) {
                Change later = backlog_take(backlog);
                change_combine(&stored, &later);
            }
            if (is_whole(&stored))
                visit(context, &stored);
        }
    }
    visit_new_below(backlog, BACKLOG_END, visit, context);
}

static void write_run(Fold *fold, size_t length, uint64_t last_id) {
    Runs *runs = fold->runs;
    Buffer *packed = &fold->packed;
    runs->digest ^=
        row_put(runs->database, TABLE_RUNS, last_id, (Span){buffer_span(packed).bytes, length});
    runs->bytes += length;
    buffer_consume(packed, length);
    fold->cut = 0;
}

/* A run is cut off only when the rest is enough for another, so no scraps arise. */
static void pack(Fold *fold, const Change *change) {
    size_t before = buffer_length(&fold->packed);
    records_add(&fold->packed, change);
    fold->budget -= (int64_t)(buffer_length(&fold->packed) - before);
    fold->last_id = change->id;
    if (!fold->cut && buffer_length(&fold->packed) >= RUN_BYTES) {
        fold->cut = buffer_length(&fold->packed);
        fold->cut_id = change->id;
    }
    if (fold->cut && buffer_length(&fold->packed) >= fold->cut + RUN_BYTES / 2)
        write_run(fold, fold->cut, fold->cut_id);
}

/* Stores a change to an id that the runs don't hold. */
static void add(Fold *fold, Change change) {
    Runs *runs = fold->runs;
    fold->budget -= CHANGE_OVERHEAD;
    if (!is_whole(&change))
        return;
    if (change.definition.length >= LARGE_DEFINITION) {
        row_put(runs->database, TABLE_DEFINITIONS, change.id, change.definition);
        count_large(runs, change.id, change.definition, +1);
        fold->budget -= (int64_t)change.definition.length + 2 * PAGE_BYTES;
        change = (Change){CHANGE_PROGRESS, change.id, change.progress, SPAN("")};
    }
    runs->count++;
    pack(fold, &change);
}

static void drop(Fold *fold, const Change *stored) {
    Runs *runs = fold->runs;
    runs->count--;
    if (stored->kind != CHANGE_PROGRESS)
        return;
    Span definition = large_definition(runs, stored->id);
    count_large(runs, stored->id, definition, -1);
    fold->budget -= (int64_t)definition.length / 8 + 4 * PAGE_BYTES;
    rows_delete(runs->database, TABLE_DEFINITIONS, stored->id, stored->id);
}

static uint64_t next_id(const Fold *fold) {
    return fold->budget > 0 ? backlog_next_id(fold->backlog) : BACKLOG_END;
}

static void add_below(Fold *fold, uint64_t id) {
    while (next_id(fold) < id)
        add(fold, backlog_take(fold->backlog));
}

static void merge_record(Fold *fold, Change stored) {
    add_below(fold, stored.id);
    if (next_id(fold) == stored.id) {
        Change later = backlog_take(fold->backlog);
        if (later.kind != CHANGE_PROGRESS) {
            drop(fold, &stored);
            add(fold, later);
            return;
        }
        stored.progress = later.progress;
    }
    pack(fold, &stored);
}

static void merge_run(Fold *fold, const Row *row) {
    Runs *runs = fold->runs;
    char *copy = records_reserve(&fold->taken, row->body.length);
    memcpy(copy, row->body.bytes, row->body.length);
    rows_delete(runs->database, TABLE_RUNS, row->key, row->key);
    runs->digest ^= row->checksum;
    runs->bytes -= row->body.length;
    fold->budget -= 2 * PAGE_BYTES;
    Reader in = reader_of((Span){copy, row->body.length});
    for (Change stored; take_stored(&in, &stored);)
        merge_record(fold, stored);
}

/* Rewrites the run that the next change belongs in, and takes in more while it is too short. */
static void fold_next_run(Fold *fold) {
    Database *database = fold->runs->database;
    Row row;
    bool found = row_from(database, TABLE_RUNS, next_id(fold), &row);
    if (!found) {
        if (row_last(database, TABLE_RUNS, &row) && row.body.length < RUN_BYTES)
            merge_run(fold, &row);
        add_below(fold, BACKLOG_END);
    }
    while (found) {
        merge_run(fold, &row);
        found = buffer_length(&fold->packed) && buffer_length(&fold->packed) < RUN_BYTES / 2 &&
                row_from(database, TABLE_RUNS, row.key + 1, &row);
    }
    if (buffer_length(&fold->packed))
        write_run(fold, buffer_length(&fold->packed), fold->last_id);
}

void runs_fold(Runs *runs, Backlog *backlog, uint64_t budget) {
    Fold fold = {.runs = runs, .backlog = backlog, .budget = (int64_t)budget};
    while (next_id(&fold) != BACKLOG_END)
        fold_next_run(&fold);
    buffer_free(&fold.taken);
    buffer_free(&fold.packed);
}
