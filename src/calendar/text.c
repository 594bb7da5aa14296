#include "calendar/text.h"

#define NUMBER_CEILING 1000000000

size_t text_take_number(Span *rest, int *value) {
    Span digits = text_take_while(rest, is_digit);
    *value = 0;
    for (size_t i = 0; i < digits.length; i++)
        *value =
            *value < NUMBER_CEILING / 10 ? *value * 10 + (digits.bytes[i] - '0') : NUMBER_CEILING;
    return digits.length;
}

/* The length of the space that `rest` starts with, or 0. */
static size_t space_length(Span rest) {
    char first = text_peek(rest);
    if (!(first & 0x80))
        return first == ' ' || (first >= '\t' && first <= '\r');
    if (span_starts_with(rest, SPAN("\u00a0")))
        return 2;
    if (span_starts_with(rest, SPAN("\u202f")) || span_starts_with(rest, SPAN("\ufeff")))
        return 3;
    return 0;
}

bool text_skip_any_spaces(Span *rest) {
    size_t before = rest->length;
    for (size_t length; (length = space_length(*rest));)
        text_take_bytes(rest, length);
    return rest->length < before;
}

Span text_take_until_space(Span *rest) {
    size_t length = 0;
    while (length < rest->length &&
           (is_visible(rest->bytes[length]) ||
            !space_length((Span){rest->bytes + length, rest->length - length})))
        length++;
    return text_take_bytes(rest, length);
}

Span text_trim(Span text) {
    text_skip_spaces(&text);
    if (text.length == 0 || is_visible(text.bytes[text.length - 1]))
        return text;
    Span trimmed = {text.bytes, 0};
    for (Span rest = text; text_take_until_space(&rest).length; text_skip_spaces(&rest))
        trimmed.length = text.length - rest.length;
    return trimmed;
}

bool text_take_until(Span *rest, char separator, Span *taken) {
    size_t length = 0;
    while (length < rest->length && rest->bytes[length] != separator)
        length++;
    *taken = text_take_bytes(rest, length);
    return text_take(rest, separator);
}

bool text_equal(Span a, Span b) {
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (to_lower(a.bytes[i]) != to_lower(b.bytes[i]))
            return false;
    return true;
}

bool text_take_prefix(Span *rest, Span prefix) {
    if (rest->length < prefix.length || !text_equal((Span){rest->bytes, prefix.length}, prefix))
        return false;
    text_take_bytes(rest, prefix.length);
    return true;
}

bool text_abbreviates(Span word, const char *name) {
    return text_equal(word, (Span){name, strnlen(name, word.length)});
}

Excerpt text_excerpt(Span text) {
    Excerpt excerpt = {0};
    size_t room = sizeof excerpt.text - sizeof "...";
    for (size_t i = 0; i < text.length && i < room; i++)
        excerpt.text[i] = to_printable(text.bytes[i]);
    if (text.length > room)
        memcpy(excerpt.text + room, "...", sizeof "...");
    return excerpt;
}
