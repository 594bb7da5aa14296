/*
 * From a line to a request whose fields are known, allowed for its op, and of the right JSON type.
 *
 * The strict scan finds the members, and json-c decodes their values, which it is given as one flat
 * array: that spares it a hash table for each request. `data` and `tag` only go back out, so they
 * stay the bytes that were sent.
 */
#pragma once

#include <json.h>

#include "base/buffer.h"
#include "base/json_scan.h"
#include "protocol/fields.h"

#define LONGEST_LINE ((size_t)512 << 10)
#define LARGEST_DATA ((size_t)256 << 10)
#define DEEPEST_DATA 64

/* A line up to this long is decoded in one call, and a longer one in slices of this size. */
#define DECODING_SLICE ((size_t)32 << 10)

/* It works on one request at a time. */
typedef struct Decoder {
    json_tokener *tokener;
    Buffer text;                /* what json-c has yet to read */
    uint8_t order[FIELD_COUNT]; /* the fields whose values are in it */
    size_t count;
    JsonScan scan;
    JsonMember member;
    bool is_scanned;
    uint64_t seen;
    Span unknown_key; /* the first, reported once the op is known */
    bool refused;
} Decoder;

typedef struct Request {
    Op op;
    uint64_t present; /* the set of fields that are there and not null */
    Span tag;         /* as sent, or empty; set if possible even when the request is refused */
    Span data;
    Span sources[FIELD_COUNT];        /* of the other fields that are present, as sent */
    json_object *values[FIELD_COUNT]; /* decoded; NULL for one that holds nothing but SECONDS */
    json_object *decoded;
    Refusal refusal;
} Request;

bool decoder_init(Decoder *decoder);
void decoder_finish(Decoder *decoder);

/* The request borrows from the line. Whatever follows, it needs request_finish. */
void request_begin(Request *request, Decoder *decoder, Span line);
Outcome request_decode(Request *request, Decoder *decoder);
void request_finish(Request *request);

static inline bool request_has(const Request *request, Field field) {
    return request->present & BIT(field);
}

static inline Span text_of(json_object *string) {
    return (Span){json_object_get_string(string), (size_t)json_object_get_string_len(string)};
}

/* Checks what names and the like must be: short, and free of control characters. */
bool request_check_text(Request *request, Field field, Span text);

/* Finds a word in a list, whatever its letter case. `count` if it isn't there. */
size_t word_index(Span word, const char *const *words, size_t count);
