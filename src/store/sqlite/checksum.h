/* The store's guard against damage. It is part of the format, and no defence against forgery. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/span.h"

/* One-to-one in each argument, so a change within one word always shows in the result. */
static inline uint64_t checksum_step(uint64_t sum, uint64_t word) {
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum << 29 | sum >> 35;
}

static inline uint64_t checksum_of(uint64_t key, Span body) {
    uint64_t sum = checksum_step(checksum_step(1, key), body.length);
    uint64_t word;
    size_t at = 0;
    for (; body.length - at >= sizeof word; at += sizeof word) {
        memcpy(&word, body.bytes + at, sizeof word);
        sum = checksum_step(sum, le64toh(word));
    }
    word = 0;
    if (at < body.length)
        memcpy(&word, body.bytes + at, body.length - at);
    return checksum_step(sum, le64toh(word));
}
