/*
 * Change records: all that the store knows of the engine.
 *
 * The store keeps objects, such as timers, whose ids come from one rising counter. A record is a
 * kind byte, a varint id, and then the parts that its kind has, each a varint length and that many
 * bytes. The parts are opaque to the store. Applying a series of records twice leaves the same
 * state as applying it once, so a batch of unknown outcome can simply be sent again.
 */
#pragma once

#include <stdint.h>

#include "base/span.h"
#include "base/varint.h"

typedef enum ChangeKind {
    CHANGE_PUT = 1,      /* progress, definition: a new object, or one that replaces its id's */
    CHANGE_PROGRESS = 2, /* progress: replaces an object's, if the object exists */
    CHANGE_DELETE = 3,   /* no parts: the object is gone, and its id never returns */
    CHANGE_META = 4,     /* progress, with id 0: replaces the one record about the daemon itself */
} ChangeKind;

typedef struct Change {
    ChangeKind kind;
    uint64_t id;
    Span progress;   /* what moves during an object's life: small */
    Span definition; /* the rest, such as a timer's payload */
} Change;

/* The most that a record adds to the size of its parts. */
#define CHANGE_OVERHEAD (1 + 3 * VARINT_MAX)

static inline size_t change_size_bound(const Change *change) {
    return CHANGE_OVERHEAD + change->progress.length + change->definition.length;
}

/* Each object has disk space reserved for its deletion, and for its progress to grow by this much.
 */
#define PROGRESS_RESERVED 64

/* What a record takes of the store's room. One that costs 0 is committed even on a full disk. */
static inline size_t change_cost(const Change *change) {
    if (change->kind == CHANGE_PUT)
        return change_size_bound(change) + PROGRESS_RESERVED;
    bool is_long = change->kind == CHANGE_PROGRESS && change->progress.length > PROGRESS_RESERVED;
    return is_long ? change_size_bound(change) : 0;
}

/* Writes a record, and returns its end. */
static inline char *change_put(char *out, const Change *change) {
    *out++ = (char)change->kind;
    out = varint_put(out, change->id);
    if (change->kind != CHANGE_DELETE)
        out = varint_put_span(out, change->progress);
    if (change->kind == CHANGE_PUT)
        out = varint_put_span(out, change->definition);
    return out;
}

/* Takes the next record. False at the end, and on a malformed one, which sets `in->failed`. */
static inline bool change_take(Reader *in, Change *change) {
    if (reader_done(in))
        return false;
    uint64_t kind = varint_take(in);
    if (kind < CHANGE_PUT || kind > CHANGE_META)
        return reader_fail(in);
    *change = (Change){.kind = (ChangeKind)kind, .id = varint_take(in)};
    if (kind != CHANGE_DELETE)
        change->progress = varint_take_span(in);
    if (kind == CHANGE_PUT)
        change->definition = varint_take_span(in);
    return !in->failed;
}
