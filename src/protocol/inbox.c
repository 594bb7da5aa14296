#include "protocol/inbox.h"

#include "protocol/request.h"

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

static Span trimmed(Span text) {
    if (text.length && text.bytes[text.length - 1] == '\r')
        text.length--;
    if (span_starts_with(text, BYTE_ORDER_MARK))
        text = (Span){text.bytes + BYTE_ORDER_MARK.length, text.length - BYTE_ORDER_MARK.length};
    return text;
}

static bool is_blank(Span text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ' && text.bytes[i] != '\t' && text.bytes[i] != '\r')
            return false;
    return true;
}

Line inbox_peek(Inbox *inbox, size_t longest) {
    if (inbox->skipping) {
        inbox->skipping = !find_newline(inbox);
        consume(inbox, inbox->searched + !inbox->skipping);
    }
    bool has_newline = find_newline(inbox) != NULL;
    Span text = trimmed((Span){buffer_span(&inbox->bytes).bytes, inbox->searched});
    bool is_whole = has_newline || (inbox->ended && inbox->searched > 0);
    if (text.length > (is_whole ? LONGEST_LINE : longest))
        return (Line){LONG_LINE, text, inbox->searched};
    if (!is_whole)
        return (Line){.kind = NO_LINE};
    return (Line){WHOLE_LINE, is_blank(text) ? SPAN("") : text, inbox->searched + has_newline};
}

void inbox_drop(Inbox *inbox, Line line) {
    consume(inbox, line.size);
    inbox->skipping = line.kind == LONG_LINE;
}
