#include "tqctl/cron/payload.h"

#include "base/json_write.h"

static Buffer *begin_field(Payload *payload, const char *field) {
    Buffer *json = &payload->json;
    buffer_append(json, buffer_length(json) ? SPAN(",") : SPAN("{"));
    json_write_string(json, span_of(field));
    buffer_append(json, SPAN(":"));
    return json;
}

void payload_text(Payload *payload, const char *field, Span text) {
    json_write_string(begin_field(payload, field), text);
}

void payload_number(Payload *payload, const char *field, int64_t number) {
    json_write_integer(begin_field(payload, field), number);
}

void payload_flag(Payload *payload, const char *field, bool value) {
    if (value)
        buffer_append(begin_field(payload, field), SPAN("true"));
}

void payload_strings(Payload *payload, const char *field, const Strings *strings) {
    if (strings->count == 0)
        return;
    Buffer *json = begin_field(payload, field);
    for (size_t i = 0; i < strings->count; i++) {
        buffer_append(json, i ? SPAN(",") : SPAN("["));
        json_write_string(json, span_of(strings->items[i]));
    }
    buffer_append(json, SPAN("]"));
}

char *payload_finish(Payload *payload) {
    buffer_append(&payload->json, SPAN("}"));
    Span json = buffer_span(&payload->json);
    char *text = must(payload->json.failed ? NULL : strndup(json.bytes, json.length));
    buffer_free(&payload->json);
    return text;
}
