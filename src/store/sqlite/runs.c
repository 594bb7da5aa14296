#include "store/sqlite/runs.h"

#include <sys/param.h>

#include "store/sqlite/checksum.h"
#include "store/sqlite/files.h"
#include "store/sqlite/records.h"

/* One slice of a merge. */
typedef struct Merge {
    Runs *runs;
    Backlog *backlog;
    uint64_t budget;
    uint64_t work;  /* bytes written, and a share of those read */
    uint64_t taken; /* bytes that came from the backlog */
    Buffer merged;  /* records that replace some adjacent rows */
} Merge;

static size_t slot_of(uint64_t id) {
    return checksum_step(0, id) % LARGE_SLOTS;
}

/* Takes a row's next record, and counts it in (+1) or out (-1). */
static bool take_counted(Runs *runs, Reader *in, int sign, Change *stored, Span *record) {
    if (!records_take(in, stored, record)) {
        if (in->failed)
            fail_damaged("a run holds a malformed record");
        return false;
    }
    runs->count += (uint64_t)sign;
    runs->bytes += (uint64_t)sign * record->length;
    if (record->length >= PAGE_BYTES) {
        LargeSlot *slot = &runs->large[slot_of(stored->id)];
        slot->count += (uint32_t)sign;
        slot->pages += (uint32_t)sign * (uint32_t)(record->length / PAGE_BYTES);
        runs->large_bytes += (uint64_t)sign * record->length;
        runs->longest = MAX(runs->longest, record->length);
    }
    return true;
}

uint64_t runs_guess_length(const Runs *runs, uint64_t id) {
    LargeSlot slot = runs->large_bytes ? runs->large[slot_of(id)] : (LargeSlot){0};
    if (slot.count)
        return (uint64_t)slot.pages * PAGE_BYTES / slot.count;
    return runs->count ? (runs->bytes - runs->large_bytes) / runs->count : 0;
}

static bool makes_an_object(const Change *change) {
    return change->kind == CHANGE_PUT || change->kind == CHANGE_META;
}

static void visit_new_below(Backlog *backlog, uint64_t id, ChangeVisitor *visit, void *context) {
    while (backlog_next_id(backlog) < id) {
        Change change = backlog_take(backlog);
        if (makes_an_object(&change))
            visit(context, &change);
    }
}

uint64_t runs_load(Runs *runs, Backlog *backlog, ChangeVisitor *visit, void *context) {
    Row row = {0};
    for (bool found = row_from(runs->database, TABLE_RUNS, 0, &row); found;
         found = row_next(runs->database, TABLE_RUNS, &row)) {
        runs->digest ^= row.checksum;
        Reader in = reader_of(row.body);
        Span record;
        for (Change stored; take_counted(runs, &in, +1, &stored, &record);) {
            visit_new_below(backlog, stored.id, visit, context);
            if (backlog_next_id(backlog) == stored.id) {
                Change later = backlog_take(backlog);
                change_combine(&stored, &later);
            }
            if (stored.kind != CHANGE_DELETE)
                visit(context, &stored);
        }
    }
    visit_new_below(backlog, BACKLOG_END, visit, context);
    return row.key;
}

void runs_insert(Runs *runs, Span records) {
    Reader in = reader_of(records);
    const char *start = in.at;
    Span record;
    for (Change stored; take_counted(runs, &in, +1, &stored, &record);) {
        Span row = {start, (size_t)(in.at - start)};
        /* A short remainder stays with this row. */
        if (reader_done(&in) || (row.length >= RUN_BYTES && in.end - in.at >= RUN_BYTES / 4)) {
            runs->digest ^= row_put(runs->database, TABLE_RUNS, stored.id, row);
            start = in.at;
        }
    }
}

static uint64_t next_id(const Merge *merge) {
    return merge->taken < merge->budget ? backlog_next_id(merge->backlog) : BACKLOG_END;
}

static Change take_change(Merge *merge) {
    Change change = backlog_take(merge->backlog);
    merge->taken += 1 + change.progress.length + change.definition.length;
    return change;
}

static void add_new_below(Merge *merge, uint64_t id) {
    while (next_id(merge) < id) {
        Change change = take_change(merge);
        if (makes_an_object(&change))
            records_add(&merge->merged, &change);
    }
}

static void merge_row(Merge *merge, const Row *row) {
    merge->runs->digest ^= row->checksum;
    merge->work += MIN(2 * row->body.length, PAGE_BYTES) + row->body.length / 4;
    Reader in = reader_of(row->body);
    Span record;
    for (Change stored; take_counted(merge->runs, &in, -1, &stored, &record);) {
        add_new_below(merge, stored.id);
        if (next_id(merge) != stored.id) {
            records_copy(&merge->merged, record);
            continue;
        }
        Change later = take_change(merge);
        change_combine(&stored, &later);
        if (stored.kind != CHANGE_DELETE)
            records_add(&merge->merged, &stored);
    }
}

/* The next row is taken along if it has changes too, or if it fits beside what is left so far. */
static bool takes_along(const Merge *merge, const Row *row) {
    size_t length = buffer_length(&merge->merged);
    return merge->work + length < merge->budget &&
           (next_id(merge) <= row->key || (length && length + row->body.length <= RUN_BYTES));
}

/* Rewrites the row that the next change belongs in, and as many after it as is worth while. */
static void merge_adjacent_rows(Merge *merge) {
    Database *database = merge->runs->database;
    uint64_t first = next_id(merge);
    uint64_t last = first;
    Row row;
    bool found = row_from(database, TABLE_RUNS, first, &row);
    for (bool goes_on = found; goes_on; goes_on = found && takes_along(merge, &row)) {
        merge_row(merge, &row);
        last = row.key;
        found = row_next(database, TABLE_RUNS, &row);
    }
    if (!found)
        add_new_below(merge, BACKLOG_END);
    rows_delete(database, TABLE_RUNS, first, last);
    runs_insert(merge->runs, buffer_span(&merge->merged));
    /* Each place costs the pages around it too. */
    merge->work += buffer_length(&merge->merged) + 3 * PAGE_BYTES;
    buffer_truncate(&merge->merged, 0);
}

void runs_merge(Runs *runs, Backlog *backlog, uint64_t budget) {
    Merge merge = {.runs = runs, .backlog = backlog, .budget = budget};
    while (merge.work < budget && next_id(&merge) != BACKLOG_END)
        merge_adjacent_rows(&merge);
    buffer_free(&merge.merged);
}
