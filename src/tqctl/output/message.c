#include "tqctl/output/message.h"

bool message_is_connection_lost(const TqMessage *message) {
    const char *error = tq_message_get_error(message);
    return error && strcmp(error, "connection_lost") == 0;
}

Span message_text(const TqMessage *message, const char *field) {
    Span text;
    text.bytes = tq_message_get_string(message, field, &text.length);
    return text.bytes ? text : SPAN("");
}

Span message_json(const TqMessage *message, const char *field) {
    Span json;
    json.bytes = tq_message_get_json(message, field, &json.length);
    return json.bytes ? json : SPAN("");
}

Span message_payload(const TqMessage *message) {
    Span json = message_json(message, "data");
    return span_starts_with(json, SPAN("\"")) ? message_text(message, "data") : json;
}
