/*
 * A growing queue of bytes: appended at the end, consumed from the front. All zeros is empty.
 *
 * An append that finds no memory adds nothing and sets `failed`, so a writer checks once, when it
 * is done, and takes back its part with buffer_truncate.
 */
#pragma once

#include "base/span.h"

typedef struct Buffer {
    char *memory;
    size_t start;
    size_t end;
    size_t capacity;
    bool failed;

    /* If set, it stands in for realloc, and for free when `capacity` is 0. */
    char *(*reallocate)(struct Buffer *buffer, size_t capacity);
    void *owner;
} Buffer;

bool buffer_grow(Buffer *buffer, size_t room);

/* It is then empty, and can be used again. */
void buffer_free(Buffer *buffer);

/* Gives back the memory that the content leaves unused. */
void buffer_shrink(Buffer *buffer);

static inline size_t buffer_length(const Buffer *buffer) {
    return buffer->end - buffer->start;
}

static inline Span buffer_span(const Buffer *buffer) {
    return buffer->memory ? (Span){buffer->memory + buffer->start, buffer_length(buffer)}
                          : SPAN("");
}

/* Makes room for that many more bytes. Leaves `failed` alone. */
static inline bool buffer_reserve(Buffer *buffer, size_t room) {
    return buffer->capacity - buffer->end > room || buffer_grow(buffer, room);
}

/* Where to write at most `room` bytes, or NULL. buffer_commit then takes the end of what was
 * written. */
static inline char *buffer_tail(Buffer *buffer, size_t room) {
    if (buffer_reserve(buffer, room))
        return buffer->memory + buffer->end;
    buffer->failed = true;
    return NULL;
}

static inline void buffer_commit(Buffer *buffer, const char *end) {
    buffer->end = (size_t)(end - buffer->memory);
}

static inline void buffer_append(Buffer *buffer, Span span) {
    char *tail = span.length ? buffer_tail(buffer, span.length) : NULL;
    if (tail) {
        memcpy(tail, span.bytes, span.length);
        buffer->end += span.length;
    }
}

static inline void buffer_consume(Buffer *buffer, size_t length) {
    buffer->start += length;
    if (buffer->start == buffer->end)
        buffer->start = buffer->end = 0;
}

/* Keeps the first `length` bytes, and forgets a failure. */
static inline void buffer_truncate(Buffer *buffer, size_t length) {
    buffer->end = buffer->start + length;
    buffer->failed = false;
}
