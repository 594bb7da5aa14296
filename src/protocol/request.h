/*
 * From a line to a request whose fields are known, allowed for its op, and of the right JSON type.
 *
 * The strict scan finds the members, and the decoder gives their values.
 * `data` and `tag` only go back out, so they stay the bytes that were sent.
 */
#pragma once

#include "protocol/decoder.h"
#include "protocol/fields.h"

#define LONGEST_LINE ((size_t)512 << 10)
#define LARGEST_DATA ((size_t)256 << 10)
#define DEEPEST_DATA 64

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

    Value values[FIELD_COUNT]; /* of the other fields that are present */
    Refusal refusal;
} Request;

/*
 * Begin and scan one request after another, then decoder_parse, then bind each. Scanning and
 * parsing are repeated until they return true. The requests borrow from their lines, and from the
 * decoder until it is cleared.
 */
void request_begin(Request *request, const Decoder *decoder, Span line);
bool request_scan(Request *request, Decoder *decoder);
void request_bind(Request *request, const Decoder *decoder);

static inline bool request_has(const Request *request, Field field) {
    return request->present & BIT(field);
}

/* Checks what names and the like must be: short, and free of control characters. */
bool request_check_text(Request *request, Field field, Span text);

/* Finds a word in a list, whatever its letter case. `count` if it isn't there. */
size_t word_index(Span word, const char *const *words, size_t count);
