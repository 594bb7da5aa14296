#include "protocol/inbox.h"

#include "base/limits.h"

#define BYTE_ORDER_MARK SPAN("\xef\xbb\xbf")

static const char *find_newline(Inbox *inbox) {
    Span all = buffer_span(&inbox->bytes);
    const char *newline = memchr(all.bytes + inbox->searched, '\n', all.length - inbox->searched);
    inbox->searched = newline ? (size_t)(newline - all.bytes) : all.length;
    return newline;
}

static void consume(Inbox *inbox, size_t size) {
    buffer_consume(&inbox->bytes, size);
    inbox->searched = 0;
}

static bool is_blank(Span text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ' && text.bytes[i] != '\t' && text.bytes[i] != '\r')
            return false;
    return true;
}

static Span trimmed(Span text) {
    if (text.length && text.bytes[text.length - 1] == '\r')
        text.length--;
    if (span_starts_with(text, BYTE_ORDER_MARK))
        text = (Span){text.bytes + BYTE_ORDER_MARK.length, text.length - BYTE_ORDER_MARK.length};
    return text;
}

static Span unless_blank(Span text) {
    return is_blank(text) ? SPAN("") : text;
}

static Span after(Span bytes, size_t size) {
    return (Span){bytes.bytes + size, bytes.length - size};
}

bool line_take(Span *bytes, Span *text) {
    const char *newline = memchr(bytes->bytes, '\n', bytes->length);
    if (!newline)
        return false;
    size_t length = (size_t)(newline - bytes->bytes);
    *text = unless_blank(trimmed((Span){bytes->bytes, length}));
    *bytes = after(*bytes, length + 1);
    return true;
}

Line inbox_peek(Inbox *inbox, size_t longest) {
    if (inbox->skipping) {
        inbox->skipping = !find_newline(inbox);
        consume(inbox, inbox->searched + !inbox->skipping);
    }
    bool has_newline = find_newline(inbox) != NULL;
    Span all = buffer_span(&inbox->bytes);
    Span text = trimmed((Span){all.bytes, inbox->searched});
    bool is_whole = has_newline || (inbox->ended && inbox->searched > 0);
    if (text.length > (is_whole ? LONGEST_LINE : longest))
        return (Line){LONG_LINE, text, inbox->searched, SPAN("")};
    if (!is_whole)
        return (Line){.kind = NO_LINE};
    size_t size = inbox->searched + has_newline;
    return (Line){WHOLE_LINE, unless_blank(text), size, after(all, size)};
}

void inbox_drop(Inbox *inbox, Line line) {
    consume(inbox, line.size);
    inbox->skipping = line.kind == LONG_LINE;
}
