#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the well-formed UTF-8 sequence (RFC 3629) at `at`, or 0 if there is none. */
static inline size_t utf8_sequence_length(const char *at, const char *end) {
    const uint8_t *bytes = (const uint8_t *)at;
    uint8_t lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || (size_t)(end - at) < length)
        return 0;
    /* The second byte rules out overlong forms, surrogates and all beyond U+10FFFF. */
    uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

#define UTF8_LONGEST 4

/* Writes a code point, and returns the end of it. */
static inline char *utf8_put(char *out, int code) {
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[trailing] | code >> (6 * trailing));
    while (trailing-- > 0)
        *out++ = (char)(0x80 | (code >> (6 * trailing) & 0x3f));
    return out;
}
