#include "protocol/output.h"

#include <inttypes.h>
#include <stdio.h>

#include "protocol/fields.h"

static const char *const error_names[] = {
    [BAD_JSON] = "bad_json",
    [BAD_REQUEST] = "bad_request",
    [UNKNOWN_OP] = "unknown_op",
    [TOO_LARGE] = "too_large",
    [QUOTA_EXCEEDED] = "quota_exceeded",
    [FORBIDDEN] = "forbidden",
    [STORAGE_FAILED] = "storage_failed",
};

void output_reply_start(Buffer *out, bool ok, Span tag) {
    buffer_append(out, ok ? SPAN("{\"ok\":true") : SPAN("{\"ok\":false"));
    PUT_RAW_IF_SET(out, "tag", tag);
}

void output_end(Buffer *out) {
    buffer_append(out, SPAN("}\n"));
}

void output_refusal(Buffer *out, const Refusal *refusal, Span tag) {
    output_reply_start(out, false, tag);
    PUT_STRING(out, "error", span_of(error_names[refusal->code]));
    PUT_STRING(out, "message", span_of(refusal->problem.text));
    output_end(out);
}

void output_owner(Buffer *out, Owner owner, const Client *reader) {
    buffer_append(out, owner.is_group ? KEY("gid") : KEY("uid"));
    json_write_integer(out, client_owner_out(reader, owner).id);
}

void output_queue(Buffer *out, QueueAddress address, const Client *reader) {
    PUT_STRING_IF_SET(out, "queue", address.name);
    if (address.owner.is_group || address.owner.id != client_uid(reader))
        output_owner(out, address.owner, reader);
}

static void output_key(Buffer *out, const char *key) {
    output_item(out);
    json_write_string(out, span_of(key));
    buffer_append(out, SPAN(":"));
}

void output_integer_member(Buffer *out, const char *key, int64_t value) {
    output_key(out, key);
    json_write_integer(out, value);
}

#define PUT_FLAG(out, name, value)                                                                 \
    (output_key(out, name), buffer_append(out, (value) ? SPAN("true") : SPAN("false")))
#define PUT_TALLY(out, name, value) output_integer_member(out, name, value)
#define PUT_DURATION(out, name, value) output_integer_member(out, name "_us", value)
#define PUT_SETTING(id, name, kind, ...) PUT_##kind(out, #name, settings->name);

void output_settings(Buffer *out, const Settings *settings) {
    QUEUE_SETTINGS(PUT_SETTING)
}

void output_cursor(Buffer *out, const uint64_t *words, size_t count) {
    PUT_RAW(out, "cursor", SPAN("\""));
    for (size_t i = 0; i < count; i++) {
        char word[17];
        snprintf(word, sizeof word, "%016" PRIx64, words[i]);
        buffer_append(out, span_of(word));
    }
    buffer_append(out, SPAN("\""));
}

void output_expired(Buffer *out, const Event *event, const Client *reader) {
    buffer_append(out, SPAN("{\"event\":\"expired\""));
    PUT_INTEGER(out, "id", event->id);
    PUT_STRING_IF_SET(out, "name", event->name);
    PUT_INTEGER(out, "due_us", event->expiry.due);
    PUT_INTEGER(out, "fired_us", event->time);
    PUT_INTEGER_IF_SET(out, "missed", event->expiry.missed);
    PUT_FLAG_IF_SET(out, "last", event->last);
    if (event->receipt) {
        output_queue(out, event->queue, reader);
        PUT_INTEGER(out, "receipt", event->receipt);
        PUT_INTEGER(out, "attempt", event->attempt);
    }
    PUT_RAW_IF_SET(out, "data", event->data);
    output_end(out);
}

void output_observed(Buffer *out, const Event *event, const Client *reader) {
    buffer_append(out, SPAN("{\"event\":\"observed\""));
    PUT_STRING(out, "what", span_of(event_kind_names[event->what]));
    output_queue(out, event->queue, reader);
    if (event->what != DROPPED) {
        PUT_INTEGER(out, "id", event->id);
        PUT_STRING_IF_SET(out, "name", event->name);
        PUT_INTEGER(out, "due_us", event->expiry.due);
        PUT_INTEGER(out, "at_us", event->time);
        PUT_INTEGER_IF_SET(out, "attempt", event->attempt);
        PUT_STRING_IF_SET(out, "reason", event->reason);
    }
    PUT_INTEGER_IF_SET(out, "dropped", event->dropped);
    PUT_RAW_IF_SET(out, "data", event->data);
    output_end(out);
}
