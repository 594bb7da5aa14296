/* The text of replies and events, written straight into a buffer. */
#pragma once

#include "base/json_write.h"
#include "engine/client.h"
#include "engine/queue.h"

/* The most that a reply or an event holds besides its arrays and its payload. */
#define MESSAGE_OVERHEAD 2048

/* Members other than an object's first. `key` is a literal. */
#define KEY(key) SPAN(",\"" key "\":")
#define PUT_KEY(out, key) buffer_append(out, KEY(key))
#define PUT_INTEGER(out, key, value) (PUT_KEY(out, key), json_write_integer(out, (int64_t)(value)))
#define PUT_STRING(out, key, text) (PUT_KEY(out, key), json_write_string(out, text))
#define PUT_RAW(out, key, json) (PUT_KEY(out, key), buffer_append(out, json))

/* Members that are left out when they are zero, empty or false. */
#define PUT_INTEGER_IF_SET(out, key, value) ((value) ? PUT_INTEGER(out, key, value) : (void)0)
#define PUT_STRING_IF_SET(out, key, text) ((text).length ? PUT_STRING(out, key, text) : (void)0)
#define PUT_RAW_IF_SET(out, key, json) ((json).length ? PUT_RAW(out, key, json) : (void)0)
#define PUT_FLAG_IF_SET(out, key, flag) ((flag) ? PUT_RAW(out, key, SPAN("true")) : (void)0)

/* Starts an item of an array that has been opened: with a comma, unless it is the first. */
static inline void output_item(Buffer *out) {
    if (buffer_length(out) && out->memory[out->end - 1] != '[')
        buffer_append(out, SPAN(","));
}

static inline void output_integer_item(Buffer *out, int64_t value) {
    output_item(out);
    json_write_integer(out, value);
}

void output_reply_start(Buffer *out, bool ok, Span tag);
void output_end(Buffer *out);

/* A whole line. */
void output_refusal(Buffer *out, const Refusal *refusal, Span tag);

/* `gid` or `uid`, unless it is the reader's own. */
void output_owner(Buffer *out, Owner owner, uid_t reader);

/* A whole line. */
void output_event(Buffer *out, const Event *event, uid_t reader);
