/* Writing into a Buffer and picking numbers out of lines. What goes wrong here ends the section. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/span.h"

/* As buffer_tail(), but never NULL. */
char *room_in(Buffer *buffer, size_t size);

void put_span(Buffer *buffer, Span span);
void put_repeated(Buffer *buffer, char byte, size_t count);
void put_list(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void put_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* In decimal, with leading zeros up to `width` digits. Several times quicker than put_format(). */
void put_number(Buffer *buffer, uint64_t number, size_t width);

static inline void put(Buffer *buffer, const char *text) {
    put_span(buffer, span_of(text));
}

/* The decimal number at the start of `span`, or 0. */
static inline uint64_t leading_number(Span span) {
    uint64_t number = 0;
    for (size_t i = 0; i < span.length && span.bytes[i] >= '0' && span.bytes[i] <= '9'; i++)
        number = number * 10 + (span.bytes[i] - '0');
    return number;
}

/* What follows the first `marker` in `span`, if there is one. */
bool span_after(Span span, const char *marker, Span *rest);

/* The number that follows the first `marker` in `span`. Fails if there is no marker. */
uint64_t number_after(Span span, const char *marker);
