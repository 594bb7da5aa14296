/*
 * Finds room for runs of equal units, called grains, in blocks of 512 of them.
 *
 * A block has a bit for each grain, so a run needs no header, and neighbouring holes merge by
 * themselves: what runs of one length leave behind serves any other. Each block remembers one of
 * its holes, and is filed in a bin by that hole's length. A run goes into the tightest one.
 */
#pragma once

#include "base/bitmap.h"

#define BLOCK_GRAINS 512
#define LONGEST_RUN_OF_GRAINS 128

typedef struct Block {
    uint64_t taken[BLOCK_GRAINS / WORD_BITS];
    struct Block *next;  /* in its bin */
    struct Block **link; /* what points at it there */
    uint16_t hole;
    uint16_t hole_length; /* 0 if the block is full, and so in no bin */
} Block;

/* All zeros is empty. */
typedef struct Bins {
    uint64_t occupied[LONGEST_RUN_OF_GRAINS / WORD_BITS];
    Block *first[LONGEST_RUN_OF_GRAINS]; /* for holes of 1, 2, ... grains; the last has the rest */
} Bins;

/* Adds a block whose first `reserved` grains are taken for good. */
void bins_add(Bins *bins, Block *block, size_t reserved);
void bins_remove(Bins *bins, Block *block);

/* A block with room for `length` grains, or NULL. */
static inline Block *bins_find(const Bins *bins, size_t length) {
    size_t bin = bitmap_find(bins->occupied, length - 1, LONGEST_RUN_OF_GRAINS, true);
    return bin < LONGEST_RUN_OF_GRAINS ? bins->first[bin] : NULL;
}

/* Takes a run from a block that has room for it. Returns its first grain. */
size_t block_take(Bins *bins, Block *block, size_t length);

/* Frees a run. Returns the length of the hole that it is now part of. */
size_t block_give_back(Bins *bins, Block *block, size_t start, size_t length);
