/*
 * The memory that is held for one user: a heap, and a count that also adds to its parent's.
 *
 * No page holds objects of two budgets. So the holes that a user leaves between objects are that
 * user's own `waste`, and `used + waste` is what the user really keeps resident.
 *
 *     size             rounded up to   lies in
 *     up to 1 KiB      8 bytes         a block of 4 KiB; it has a Ref
 *     up to 16 KiB     128 bytes       a block of 64 KiB
 *     up to 512 KiB    4 KiB           pages of its own
 *     more             4 KiB           a mapping of its own
 */
#pragma once

#include "base/slab.h"

#define BUDGET_LARGEST_IN_SLAB (SLAB_PAGE_SIZE * LONGEST_RUN_OF_GRAINS)

/* All zeros but the parent is an empty one. It must not move while it has objects. */
typedef struct Budget {
    size_t used;
    size_t waste;
    size_t in_kernel; /* at most, in its sockets' buffers; no part of `used` */
    struct Budget *parent;
    Bins bins[MEDIUM_POOL + 1];
} Budget;

/* Uninitialised and aligned to 8 bytes, or NULL. `size` is not 0. */
void *budget_alloc(Budget *budget, size_t size);

/* `budget` and `size` are those of the allocation. Does nothing with NULL. */
void budget_free(Budget *budget, void *object, size_t size);

/* Resizes an object without copying it. Both sizes are above BUDGET_LARGEST_IN_SLAB. NULL, with
 * nothing changed, when out of memory. */
void *budget_remap(Budget *budget, void *object, size_t size, size_t new_size);

/* What an object adds to `used`. */
size_t budget_cost(size_t size);

/* For what is held elsewhere, or paid for in advance. */
static inline void budget_charge(Budget *budget, size_t bytes) {
    for (; budget; budget = budget->parent)
        budget->used += bytes;
}

static inline void budget_refund(Budget *budget, size_t bytes) {
    budget_charge(budget, -bytes);
}

/* Where freeing a small object will write, for those who prefetch. */
static inline const void *budget_bookkeeping(const void *object) {
    size_t offset = slab_offset(object);
    const Block *block = &slab_region_of(object)->blocks[offset / SLAB_PAGE_SIZE];
    return &block->taken[offset % SLAB_PAGE_SIZE / SLAB_GRAIN / WORD_BITS];
}
