#include "text.h"

#include <stdarg.h>
#include <stdio.h>

#include "bench.h"

#define LONGEST_FORMATTED 512

char *room_in(Buffer *buffer, size_t size) {
    char *tail = buffer_tail(buffer, size);
    if (!tail)
        fail("out of memory");
    return tail;
}

void put_span(Buffer *buffer, Span span) {
    buffer_commit(buffer, mempcpy(room_in(buffer, span.length), span.bytes, span.length));
}

void put_list(Buffer *buffer, const char *format, va_list arguments) {
    char *tail = room_in(buffer, LONGEST_FORMATTED);
    int length = vsnprintf(tail, LONGEST_FORMATTED, format, arguments);
    if (length >= LONGEST_FORMATTED)
        fail("a formatted text is too long");
    buffer_commit(buffer, tail + length);
}

void put_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_list(buffer, format, arguments);
    va_end(arguments);
}

void put_repeated(Buffer *buffer, char byte, size_t count) {
    char *tail = room_in(buffer, count);
    memset(tail, byte, count);
    buffer_commit(buffer, tail + count);
}

void put_number(Buffer *buffer, uint64_t number, size_t width) {
    char digits[20], *start = digits + sizeof digits;
    do {
        *--start = '0' + number % 10;
    } while (number /= 10);
    size_t length = digits + sizeof digits - start;
    if (width > length)
        put_repeated(buffer, '0', width - length);
    put_span(buffer, (Span){start, length});
}

bool span_after(Span span, const char *marker, Span *rest) {
    const char *found = memmem(span.bytes, span.length, marker, strlen(marker));
    if (!found)
        return false;
    found += strlen(marker);
    *rest = (Span){found, span.bytes + span.length - found};
    return true;
}

uint64_t number_after(Span span, const char *marker) {
    Span rest;
    if (!span_after(span, marker, &rest))
        fail("there is no %s in: %.*s", marker, (int)span.length, span.bytes);
    return leading_number(rest);
}
