/* What reading and writing JSON strings have in common. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef int8_t SixteenBytes __attribute__((vector_size(16)));

/* Skips ASCII that stands for itself in a string. As signed bytes, the controls and all that is not
 * ASCII are below the space. */
static inline const char *json_skip_plain(const char *at, const char *end) {
    for (SixteenBytes bytes; end - at >= 16; at += 16) {
        memcpy(&bytes, at, sizeof bytes);
        SixteenBytes special = (bytes < ' ') | (bytes == '"') | (bytes == '\\');
        uint64_t halves[2];
        memcpy(halves, &special, sizeof halves);
        if (halves[0] | halves[1])
            return at + (halves[0] ? __builtin_ctzll(le64toh(halves[0])) / 8
                                   : 8 + __builtin_ctzll(le64toh(halves[1])) / 8);
    }
    while (at < end && (int8_t)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}
