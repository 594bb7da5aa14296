/*
 * LEB128 integers, and byte strings with such a length in front.
 *
 * Writers are given enough room by the caller. A Reader that meets bad input fails for good and
 * yields zeros from then on, so a decoder checks once, at its end.
 */
#pragma once

#include <stdint.h>

#include "base/span.h"

#define VARINT_MAX 10

typedef struct Reader {
    const char *at;
    const char *end;
    bool failed;
} Reader;

static inline Reader reader_of(Span span) {
    return (Reader){span.bytes, span.length ? span.bytes + span.length : span.bytes, false};
}

static inline bool reader_done(const Reader *in) {
    return in->at == in->end;
}

static inline bool reader_fail(Reader *in) {
    in->at = in->end;
    in->failed = true;
    return false;
}

static inline char *varint_put(char *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

/* Zigzag: the sign goes in the lowest bit. */
static inline char *varint_put_signed(char *out, int64_t value) {
    return varint_put(out, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

static inline char *varint_put_span(char *out, Span span) {
    out = varint_put(out, span.length);
    return span.length ? mempcpy(out, span.bytes, span.length) : out;
}

static inline uint64_t varint_take(Reader *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !reader_done(in); shift += 7) {
        uint8_t byte = (uint8_t)*in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return reader_fail(in);
}

static inline int64_t varint_take_signed(Reader *in) {
    uint64_t value = varint_take(in);
    return (int64_t)((value >> 1) ^ -(value & 1));
}

static inline Span varint_take_span(Reader *in) {
    uint64_t length = varint_take(in);
    if (length == 0 || (length > (uint64_t)(in->end - in->at) && !reader_fail(in)))
        return SPAN("");
    in->at += length;
    return (Span){in->at - length, length};
}
