/*
 * What the calendar's parsers share. Each keeps the unread rest of its input in a Span, and the
 * `take` functions consume from its front. Nothing here depends on the locale.
 */
#pragma once

#include <stdint.h>

#include "base/span.h"

/* A piece of input that is safe to show: short, and printable ASCII only. */
typedef struct Excerpt {
    char text[48];
} Excerpt;

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

static inline char to_upper(char c) {
    return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
}

static inline bool is_letter(char c) {
    return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

/* ASCII that is neither a space nor a control character. */
static inline bool is_visible(char c) {
    return c > ' ' && c <= '~';
}

static inline char to_printable(char c) {
    return c >= ' ' && c <= '~' ? c : '?';
}

/* NUL at the end. */
static inline char text_peek(Span rest) {
    return rest.length ? rest.bytes[0] : '\0';
}

static inline Span text_take_bytes(Span *rest, size_t length) {
    Span taken = {rest->bytes, length};
    if (length)
        *rest = (Span){rest->bytes + length, rest->length - length};
    return taken;
}

static inline Span text_take_while(Span *rest, bool (*belongs)(char)) {
    size_t length = 0;
    while (length < rest->length && belongs(rest->bytes[length]))
        length++;
    return text_take_bytes(rest, length);
}

/* Takes `wanted` if it comes next. A small letter also matches its capital. */
static inline bool text_take(Span *rest, char wanted) {
    if (rest->length == 0 || to_lower(rest->bytes[0]) != wanted)
        return false;
    text_take_bytes(rest, 1);
    return true;
}

/* Takes a sign if there is one, and tells whether it was a minus. */
static inline bool text_take_minus(Span *rest) {
    return !text_take(rest, '+') && text_take(rest, '-');
}

/* Returns how many digits it took. The value stops growing at a billion. */
size_t text_take_number(Span *rest, int *value);

/* Spaces include line ends, and the no-break spaces and byte-order marks that pasting brings. */
bool text_skip_any_spaces(Span *rest);

/* The same, with no call where there is plainly none. */
static inline bool text_skip_spaces(Span *rest) {
    return rest->length && !is_visible(rest->bytes[0]) && text_skip_any_spaces(rest);
}

Span text_take_until_space(Span *rest);
Span text_trim(Span text);

/* Takes what precedes `separator`, or all, and the separator too. Tells whether there was one. */
bool text_take_until(Span *rest, char separator, Span *taken);

/* These three ignore letter case. */
bool text_take_prefix(Span *rest, Span prefix);
bool text_equal(Span a, Span b);
bool text_abbreviates(Span word, const char *name);

Excerpt text_excerpt(Span text);
