#include "protocol/output.h"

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

void output_owner(Buffer *out, Owner owner, uid_t reader) {
    if (owner.is_group)
        PUT_INTEGER(out, "gid", owner.id);
    else if (owner.id != reader)
        PUT_INTEGER(out, "uid", owner.id);
}

void output_event(Buffer *out, const Event *event, uid_t reader) {
    Span name = timer_name(event->timer);
    Span data = timer_data(event->timer);
    buffer_append(out, SPAN("{\"event\":\"expired\""));
    PUT_INTEGER(out, "id", event->timer->id);
    PUT_STRING_IF_SET(out, "name", name);
    PUT_INTEGER(out, "due_us", event->expiry.due);
    PUT_INTEGER(out, "fired_us", event->fired);
    PUT_INTEGER_IF_SET(out, "missed", event->expiry.missed);
    PUT_FLAG_IF_SET(out, "last", event->last);
    if (event->queue) {
        QueueAddress address = queue_address(event->queue);
        PUT_STRING(out, "queue", address.name);
        output_owner(out, address.owner, reader);
        PUT_INTEGER(out, "receipt", event->receipt);
        PUT_INTEGER(out, "attempt", event->attempt);
    }
    PUT_RAW_IF_SET(out, "data", data);
    output_end(out);
}
