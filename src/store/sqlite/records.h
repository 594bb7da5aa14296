/* Change records in the child, where a lack of memory is fatal. */
#pragma once

#include <errno.h>

#include "base/buffer.h"
#include "record/change.h"
#include "store/sqlite/fail.h"

/* Returns the end, with room for `more` bytes after it. */
static inline char *records_reserve(Buffer *records, size_t more) {
    char *tail = buffer_tail(records, more);
    if (!tail)
        fail_to("allocate memory", ENOMEM);
    return tail;
}

static inline void records_add(Buffer *records, const Change *change) {
    size_t most = CHANGE_OVERHEAD + change->progress.length + change->definition.length;
    buffer_commit(records, change_put(records_reserve(records, most), change));
}

/* The reserve covers the growth of any progress up to this length. */
#define PROGRESS_SHORT 48

/* How much folding a record of that length may add to the runs. */
static inline size_t change_growth(const Change *change, size_t length) {
    return change->kind == CHANGE_PUT || change->progress.length > PROGRESS_SHORT ? length : 0;
}

/* Makes `earlier` say what it and `later`, a change of the same id, do together. */
static inline void change_combine(Change *earlier, const Change *later) {
    if (later->kind == CHANGE_PROGRESS)
        earlier->progress = later->progress;
    else
        *earlier = *later;
}
