/* What reading and writing JSON strings have in common. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* Skips ASCII that stands for itself in a string, eight bytes at a time. */
static inline const char *json_skip_plain(const char *at, const char *end) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        /* A byte's top bit ends up set if it is not ASCII, a control, a quote or a backslash. A
         * borrow can only mark bytes after the first true one. */
        uint64_t special = word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) |
                           ((word ^ ones * '\\') - ones);
        special &= ones * 0x80;
        if (special)
            return at + __builtin_ctzll(special) / 8;
    }
    while (at < end && (uint8_t)*at >= 0x20 && (uint8_t)*at < 0x80 && *at != '"' && *at != '\\')
        at++;
    return at;
}
