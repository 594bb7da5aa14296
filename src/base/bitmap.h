/* Runs of bits in an array of words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WORD_BITS 64

/* The bits of word number `word` that lie in [start, end), of which there must be some. */
static inline uint64_t bitmap_mask(size_t word, size_t start, size_t end) {
    uint64_t from = word == start / WORD_BITS ? UINT64_MAX << start % WORD_BITS : UINT64_MAX;
    return word == end / WORD_BITS ? from & ~(UINT64_MAX << end % WORD_BITS) : from;
}

/* Gives the bits in [start, end) that value. The run must not be empty. */
static inline void bitmap_fill(uint64_t *words, size_t start, size_t end, bool value) {
    for (size_t word = start / WORD_BITS; word * WORD_BITS < end; word++) {
        uint64_t mask = bitmap_mask(word, start, end);
        words[word] = value ? words[word] | mask : words[word] & ~mask;
    }
}

/* The first bit in [start, end) with that value, or `end`, which is a multiple of WORD_BITS. */
static inline size_t bitmap_find(const uint64_t *words, size_t start, size_t end, bool value) {
    uint64_t mask = UINT64_MAX << start % WORD_BITS;
    for (size_t word = start / WORD_BITS; word < end / WORD_BITS; word++, mask = UINT64_MAX) {
        uint64_t found = (value ? words[word] : ~words[word]) & mask;
        if (found)
            return word * WORD_BITS + (size_t)__builtin_ctzll(found);
    }
    return end;
}

/* Where the run of zeros that holds bit `at` begins. */
static inline size_t bitmap_zeros_start(const uint64_t *words, size_t at) {
    uint64_t mask = ~(UINT64_MAX << at % WORD_BITS);
    for (size_t word = at / WORD_BITS + 1; word-- > 0; mask = UINT64_MAX)
        if (words[word] & mask)
            return (word + 1) * WORD_BITS - (size_t)__builtin_clzll(words[word] & mask);
    return 0;
}

/* How many bits in [start, end) are set. */
static inline size_t bitmap_count(const uint64_t *words, size_t start, size_t end) {
    size_t count = 0;
    for (size_t word = start / WORD_BITS; word * WORD_BITS < end; word++)
        count += (size_t)__builtin_popcountll(words[word] & bitmap_mask(word, start, end));
    return count;
}
