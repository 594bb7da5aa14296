/*
 * From a line to a request whose fields are known, allowed for its op, and of the right JSON type.
 *
 * The strict scan finds the members, and json-c decodes their values. It is given them as one flat
 * array for several requests, as it would spend more on each call and each object than on values.
 * `data` and `tag` only go back out, so they stay the bytes that were sent.
 */
#pragma once

#include <json.h>

#include "base/buffer.h"
#include "base/json_scan.h"
#include "protocol/fields.h"

#define LONGEST_LINE ((size_t)512 << 10)
#define LARGEST_DATA ((size_t)256 << 10)
#define DEEPEST_DATA 64

/* A call scans or parses about this many bytes. */
#define DECODING_SLICE ((size_t)32 << 10)

typedef struct Decoder {
    json_tokener *tokener;
    Buffer text; /* the array, or what json-c has yet to read of it */
    size_t value_count;
    bool is_closed;
    json_object *decoded;
} Decoder;

typedef struct Request {
    Op op;
    uint64_t present; /* the set of fields that are there and not null */
    Span tag;         /* as sent, or empty; set if possible even when the request is refused */
    Span data;

    JsonScan scan;
    JsonMember member;
    uint64_t seen;
    Span unknown_key; /* the first, reported once the op is known */
    bool refused;
    size_t first_value; /* in the decoder's array */
    size_t value_count;
    uint8_t order[FIELD_COUNT]; /* the fields of those values */

    Span sources[FIELD_COUNT];        /* of the other fields that are present, as sent */
    json_object *values[FIELD_COUNT]; /* decoded; NULL for one that holds nothing but SECONDS */
    Refusal refusal;
} Request;

bool decoder_init(Decoder *decoder);
void decoder_finish(Decoder *decoder);

/*
 * Begin and scan one request after another, then parse, then bind each. Scanning and parsing are
 * repeated until they return true. The requests borrow from their lines, and from the decoder until
 * it is cleared.
 */
void request_begin(Request *request, const Decoder *decoder, Span line);
bool request_scan(Request *request, Decoder *decoder);
bool decoder_parse(Decoder *decoder);
void request_bind(Request *request, const Decoder *decoder);
void decoder_clear(Decoder *decoder);

static inline bool request_has(const Request *request, Field field) {
    return request->present & BIT(field);
}

/* Empty for any other type. */
static inline Span text_of(json_object *string) {
    size_t length = (size_t)json_object_get_string_len(string);
    return length ? (Span){json_object_get_string(string), length} : SPAN("");
}

/* Checks what names and the like must be: short, and free of control characters. */
bool request_check_text(Request *request, Field field, Span text);

/* Finds a word in a list, whatever its letter case. `count` if it isn't there. */
size_t word_index(Span word, const char *const *words, size_t count);
