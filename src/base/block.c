#include "base/block.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

typedef struct Hole {
    size_t start;
    size_t length;
} Hole;

/* Counted from 1, so that 0 is no bin. */
static size_t bin_number(size_t hole_length) {
    return MIN(hole_length, LONGEST_RUN_OF_GRAINS);
}

static void unfile(Bins *bins, const Block *block, size_t bin) {
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    else if (!bins->first[bin])
        bins->occupied[bin / WORD_BITS] &= ~(UINT64_C(1) << bin % WORD_BITS);
}

static void file(Bins *bins, Block *block, size_t bin) {
    block->link = &bins->first[bin];
    block->next = *block->link;
    if (block->next)
        block->next->link = &block->next;
    *block->link = block;
    bins->occupied[bin / WORD_BITS] |= UINT64_C(1) << bin % WORD_BITS;
}

static void remember(Bins *bins, Block *block, Hole hole) {
    size_t from = bin_number(block->hole_length), to = bin_number(hole.length);
    block->hole = (uint16_t)hole.start;
    block->hole_length = (uint16_t)hole.length;
    if (from == to)
        return;
    if (from)
        unfile(bins, block, from - 1);
    if (to)
        file(bins, block, to - 1);
}

void bins_add(Bins *bins, Block *block, size_t reserved) {
    memset(block, 0, sizeof *block);
    if (reserved)
        bitmap_fill(block->taken, 0, reserved, true);
    remember(bins, block, (Hole){reserved, BLOCK_GRAINS - reserved});
}

void bins_remove(Bins *bins, Block *block) {
    remember(bins, block, (Hole){0});
}

/* The first hole of at least `wanted` grains, or failing that the longest. */
static Hole find_hole(const Block *block, size_t wanted) {
    Hole best = {0};
    for (size_t end = 0; end < BLOCK_GRAINS && best.length < wanted;) {
        size_t start = bitmap_find(block->taken, end, BLOCK_GRAINS, false);
        end = bitmap_find(block->taken, start, BLOCK_GRAINS, true);
        if (end - start > best.length)
            best = (Hole){start, end - start};
    }
    return best;
}

size_t block_take(Bins *bins, Block *block, size_t length) {
    size_t start = block->hole;
    Hole rest = {start + length, block->hole_length - length};
    bitmap_fill(block->taken, start, rest.start, true);
    remember(bins, block, rest.length >= length ? rest : find_hole(block, length));
    return start;
}

size_t block_give_back(Bins *bins, Block *block, size_t start, size_t length) {
    assert(bitmap_find(block->taken, start, BLOCK_GRAINS, false) >= start + length);
    bitmap_fill(block->taken, start, start + length, false);
    Hole hole = {bitmap_zeros_start(block->taken, start), 0};
    hole.length = bitmap_find(block->taken, start + length, BLOCK_GRAINS, true) - hole.start;
    if (hole.length > block->hole_length)
        remember(bins, block, hole);
    return hole.length;
}
