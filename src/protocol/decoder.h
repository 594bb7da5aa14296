/*
 * Decodes values that the strict scan has found. This is the only module that uses json-c.
 *
 * json-c spends more on each call and each object than on a value, so values are queued, and
 * parsed as one flat array. A string without escapes is its own text, and is not queued at all.
 */
#pragma once

#include "base/buffer.h"
#include "base/json_scan.h"
#include "base/limits.h"

/* A call scans or parses about this many bytes. */
#define DECODING_SLICE ((size_t)32 << 10)

/* The longest that a name can be with its quotes, and everything escaped. */
#define LONGEST_SCALAR (6 * LONGEST_TEXT + 2)

typedef struct Value {
    Span source;                 /* as sent; the first byte tells its type */
    struct json_object *decoded; /* NULL if it needed no decoding */
} Value;

typedef struct Decoder {
    struct json_tokener *tokener;
    Buffer text; /* the array, or what json-c has yet to read of it */
    size_t value_count;
    bool is_closed;
    struct json_object *decoded;
} Decoder;

bool decoder_init(Decoder *decoder);
void decoder_finish(Decoder *decoder);

/* Frees the decoded values, and empties the queue. */
void decoder_clear(Decoder *decoder);

/* Queues valid JSON as value number `value_count`. False if it has half of a surrogate pair. */
bool decoder_queue(Decoder *decoder, Span source);

/* Parses a slice of the queue. Repeat it until it returns true. */
bool decoder_parse(Decoder *decoder);

/* After the parsing. NULL if that ran out of memory. */
struct json_object *decoder_result(const Decoder *decoder, size_t number);

/* Decodes a string by itself. False when out of memory. value_release frees it. */
bool decoder_decode_string(Decoder *decoder, Span source, Value *value);
void value_release(Value *value);

static inline bool has_escape(Span source) {
    return memchr(source.bytes, '\\', source.length) != NULL;
}

static inline bool value_is_string(Value value) {
    return value.source.bytes[0] == '"';
}

Span value_decoded_text(Value value);

/* Empty for any other type. A quote or a NUL follows a string's text. */
static inline Span value_text(Value value) {
    if (!value_is_string(value))
        return SPAN("");
    return value.decoded ? value_decoded_text(value)
                         : (Span){value.source.bytes + 1, value.source.length - 2};
}

/* False unless it is a whole number. One beyond 64 bits is clamped. */
bool value_integer(Value value, int64_t *integer);

/* A walk through an array. `scan.count` is how many items it has given. */
typedef struct Items {
    JsonScan scan;
    struct json_object *decoded;
} Items;

static inline Items value_items(Value array) {
    return (Items){json_scan_array(array.source), array.decoded};
}

bool items_next(Items *items, Value *item);
