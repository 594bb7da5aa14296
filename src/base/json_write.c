#include "base/json_write.h"

#include "base/json_text.h"
#include "base/utf8.h"

/* Writes the character at `at`, which is not plain ASCII, and returns its end. */
static const char *write_special(Buffer *out, const char *at, const char *end) {
    static const char hex[] = "0123456789abcdef";
    uint8_t byte = (uint8_t)*at;
    size_t length = utf8_sequence_length(at, end);
    if (length > 1)
        buffer_append(out, (Span){at, length});
    else if (length == 0)
        buffer_append(out, SPAN("\\ufffd"));
    else if (byte >= 0x20 || byte == '\n')
        buffer_append(out, (Span){(char[]){'\\', byte == '\n' ? 'n' : *at}, 2});
    else
        buffer_append(out,
                      (Span){(char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6});
    return at + (length ? length : 1);
}

void json_write_string(Buffer *out, Span text) {
    buffer_append(out, SPAN("\""));
    for (size_t done = 0; done < text.length;) {
        const char *at = text.bytes + done;
        const char *end = text.bytes + text.length;
        const char *special = json_skip_plain(at, end);
        buffer_append(out, (Span){at, (size_t)(special - at)});
        done = (size_t)((special < end ? write_special(out, special, end) : end) - text.bytes);
    }
    buffer_append(out, SPAN("\""));
}

/* printf would cost more than all the rest of an event. */
void json_write_integer(Buffer *out, int64_t value) {
    char *tail = buffer_tail(out, JSON_INTEGER_MAX);
    if (!tail)
        return;
    char digits[2 * JSON_INTEGER_MAX] = {0};
    char *end = digits + JSON_INTEGER_MAX;
    char *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (; rest >= 100; rest /= 100) {
        unsigned pair = rest % 100;
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    *--at = (char)('0' + rest % 10);
    if (rest >= 10)
        *--at = (char)('0' + rest / 10);
    if (value < 0)
        *--at = '-';
    memcpy(tail, at, JSON_INTEGER_MAX);
    buffer_commit(out, tail + (end - at));
}
