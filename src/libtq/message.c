/* The getters of a message. */
#include <errno.h>

#include "base/json_scan.h"
#include "libtq/reader.h"
#include "libtq/text.h"

const TqMessage *tq_message_get(const TqMessage *message, const char *field) {
    if (!message || !field)
        return message;

    Span key = span_of(field);
    const TqMessage *part = message->has_parts ? message + 1 : NULL;
    while (part && !(part->key.bytes && span_equal(part->key, key)))
        part = tq_message_next(part);
    return part;
}

const TqMessage *tq_message_first(const TqMessage *message, const char *field) {
    const TqMessage *container = tq_message_get(message, field);
    return container && container->has_parts ? container + 1 : NULL;
}

const TqMessage *tq_message_next(const TqMessage *item) {
    return item && item->next ? item + item->next : NULL;
}

const char *tq_message_get_key(const TqMessage *item) {
    return item ? item->key.bytes : NULL;
}

static const char *hand_out(Span span, size_t *length) {
    if (length)
        *length = span.length;
    return span.bytes;
}

const char *tq_message_get_string(const TqMessage *message, const char *field, size_t *length) {
    const TqMessage *value = tq_message_get(message, field);
    return hand_out(value ? value->string : (Span){0}, length);
}

const char *tq_message_get_json(const TqMessage *message, const char *field, size_t *length) {
    const TqMessage *value = tq_message_get(message, field);
    return hand_out(value ? value->json : (Span){0}, length);
}

bool tq_message_get_bool(const TqMessage *message, const char *field) {
    const TqMessage *value = tq_message_get(message, field);
    return value && span_equal(value->json, SPAN("true"));
}

int64_t tq_message_get_integer(const TqMessage *message, const char *field, int64_t fallback) {
    const TqMessage *value = tq_message_get(message, field);
    if (!value)
        return fallback;

    /* Nineteen digits hold any int64_t, and cannot overflow a uint64_t. */
    bool negative = value->json.bytes[0] == '-';
    Span digits = text_skip(value->json, negative);
    if (digits.length == 0 || digits.length > 19)
        return fallback;

    uint64_t size = 0;
    for (size_t i = 0; i < digits.length; i++) {
        unsigned digit = (unsigned char)digits.bytes[i] - '0';
        if (digit > 9)
            return fallback;
        size = size * 10 + digit;
    }
    if (size > (uint64_t)INT64_MAX + negative)
        return fallback;
    return (int64_t)(negative ? -size : size);
}

const char *tq_message_get_error(const TqMessage *message) {
    const TqMessage *ok = tq_message_get(message, "ok");
    if (!ok || !span_equal(ok->json, SPAN("false")))
        return NULL;
    const char *code = tq_message_get_string(message, "error", NULL);
    return code ? code : "unknown";
}

int tq_message_parse(const char *json, size_t length, TqMessage **message) {
    JsonMember value;
    *message = NULL;
    if (json_scan_value(text_trim((Span){json, length}), &value))
        return -EBADMSG;
    return tq_reader_read_owned(value.value, false, message);
}

TqMessage *tq_message_copy(const TqMessage *message) {
    TqMessage *copy = NULL;
    if (message)
        tq_reader_read_owned(message->json, message->skips_data, &copy);
    return copy;
}
