/* The meaning of one escape in a JSON string. */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00
#define FIRST_PAIRED_CODE 0x10000

/* Half of a pair, which is no character. */
static inline bool is_surrogate(int code) {
    return code >= HIGH_SURROGATES && code < LOW_SURROGATES + 0x400;
}

/* The code unit of a \u escape at `at`, or -1. */
static inline int json_code_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!isxdigit((unsigned char)at[i]))
            return -1;
        unit = unit << 4 | (at[i] <= '9' ? at[i] - '0' : (at[i] | 0x20) - 'a' + 10);
    }
    return unit;
}

/*
 * Reads the escape at `at`, or a surrogate pair of them, and sets `*length` to its bytes. Returns
 * its code point, which is a surrogate if it has no partner, or -1 if it is malformed. Nothing
 * after the string's closing quote, or after a NUL, is read.
 */
static inline int json_unescape(const char *at, size_t *length) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, at[1], sizeof letters - 1);
    *length = letter ? 2 : 6;
    if (letter)
        return meanings[letter - letters];
    int high = json_code_unit(at);
    int low = is_surrogate(high) && high < LOW_SURROGATES ? json_code_unit(at + 6) : -1;
    if (!is_surrogate(low) || low < LOW_SURROGATES)
        return high;
    *length = 12;
    return FIRST_PAIRED_CODE + ((high - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
}
