/* The loose ends of a JSON text. */
#pragma once

#include "base/span.h"

static inline bool text_is_space(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline Span text_skip(Span text, size_t length) {
    return (Span){text.bytes + length, text.length - length};
}

/* Without a byte-order mark, and without white space at either end. */
static inline Span text_trim(Span text) {
    Span mark = SPAN("\xEF\xBB\xBF");
    if (span_starts_with(text, mark))
        text = text_skip(text, mark.length);
    while (text.length > 0 && text_is_space(text.bytes[0]))
        text = text_skip(text, 1);
    while (text.length > 0 && text_is_space(text.bytes[text.length - 1]))
        text.length--;
    return text;
}
