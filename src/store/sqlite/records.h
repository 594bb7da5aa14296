/* Change records in the child, where a lack of memory is fatal. */
#pragma once

#include "base/buffer.h"
#include "record/change.h"
#include "store/sqlite/fail.h"

static inline void records_add(Buffer *records, const Change *change) {
    char *tail = must_have(buffer_tail(records, change_size_bound(change)));
    buffer_commit(records, change_put(tail, change));
}

static inline void records_copy(Buffer *records, Span bytes) {
    char *tail = must_have(buffer_tail(records, bytes.length));
    buffer_commit(records, mempcpy(tail, bytes.bytes, bytes.length));
}

/* Like change_take, but also gives the record's bytes, and takes a wrong id as malformed. */
static inline bool records_take(Reader *in, Change *change, Span *record) {
    const char *start = in->at;
    if (!change_take(in, change))
        return false;
    *record = (Span){start, (size_t)(in->at - start)};
    return (change->id < INT64_MAX && (change->id == 0) == (change->kind == CHANGE_META)) ||
           reader_fail(in);
}

/* Makes `earlier` say what it and `later`, a change of the same id, do together. */
static inline void change_combine(Change *earlier, const Change *later) {
    if (later->kind == CHANGE_PROGRESS)
        earlier->progress = later->progress;
    else
        *earlier = *later;
}
