/*
 * From a line to a request whose fields are known, allowed for its op, and of the right JSON type.
 *
 * The strict scan finds the members, and the decoder gives their values.
 * `data` and `tag` only go back out, so they stay the bytes that were sent.
 */
#pragma once

#include "protocol/decoder.h"
#include "protocol/fields.h"

typedef enum Presence {
    ABSENT,
    GIVEN_AS_NULL,
    GIVEN,
} Presence;

typedef struct Request {
    Op op;
    uint8_t presence[FIELD_COUNT];
    Span tag; /* as sent, or empty; set if possible even when the request is refused */
    Span data;

    JsonScan scan;
    JsonMember member;
    uint32_t possible_ops; /* those that take all its fields so far */
    Span unknown_key;      /* the first, reported once the op is known */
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

/* `implied` is the op of a request that names none, or OP_COUNT if it must. */
void request_bind(Request *request, const Decoder *decoder, Op implied);

static inline bool request_has(const Request *request, Field field) {
    return request->presence[field] == GIVEN;
}

/* The first of them that it has, or FIELD_COUNT. */
static inline Field request_first_of(const Request *request, Fields fields) {
    while (*fields != FIELD_COUNT && !request_has(request, *fields))
        fields++;
    return *fields;
}

static inline bool request_has_any(const Request *request, Fields fields) {
    return request_first_of(request, fields) != FIELD_COUNT;
}

/* Checks a payload: `data`, or an item of `payloads`. */
bool request_check_payload(Request *request, Field field, const JsonMember *payload);

/* Checks what names and the like must be: short, and free of control characters. */
bool request_check_text(Request *request, Field field, Span text);

/* Finds a word in a list, whatever its letter case. `count` if it isn't there. */
size_t word_index(Span word, const char *const *words, size_t count);
