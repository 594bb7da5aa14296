/* Bytes that belong to someone else. They need not end in a NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct Span {
    const char *bytes;
    size_t length;
} Span;

#define SPAN(literal) ((Span){"" literal, sizeof(literal) - 1})

static inline Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

static inline bool span_starts_with(Span span, Span prefix) {
    return prefix.length == 0 ||
           (span.length >= prefix.length && memcmp(span.bytes, prefix.bytes, prefix.length) == 0);
}

static inline bool span_equal(Span a, Span b) {
    return a.length == b.length && span_starts_with(a, b);
}
