/* The text of replies and events, written straight into a buffer. */
#pragma once

#include "base/json_write.h"
#include "engine/client.h"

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

/* Starts an item of an array or object that has been opened: with a comma, unless it is the first.
 */
static inline void output_item(Buffer *out) {
    if (buffer_length(out) && out->memory[out->end - 1] != '[' && out->memory[out->end - 1] != '{')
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

/* `gid` or `uid`, by the reader's numbers. */
void output_owner(Buffer *out, Owner owner, const Client *reader);

/* `queue` with its owner, unless that is the reader. Nothing for a connection's own timers. */
void output_queue(Buffer *out, QueueAddress address, const Client *reader);

/* A member whose key is not a literal. */
void output_integer_member(Buffer *out, const char *key, int64_t value);

/* The members of an object that has been opened, or that has some already. */
void output_settings(Buffer *out, const Settings *settings);

void output_cursor(Buffer *out, const uint64_t *words, size_t count);

/* Whole lines. */
void output_expired(Buffer *out, const Event *event, const Client *reader);
void output_observed(Buffer *out, const Event *event, const Client *reader);
