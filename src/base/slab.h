/*
 * The pages beneath every Budget, in regions of 2 MiB, and 32-bit names (Refs) for small objects.
 *
 * A timer is pointed at four times (two list links, two tables), so half-size pointers are much of
 * its small footprint. Like malloc's heap there is one slab in a process, so a Ref alone finds its
 * cell. It is not thread-safe.
 *
 * A page that has been freed is idle: still resident, until it is used again or trimmed. Whenever
 * more than SLAB_MOST_IDLE is idle, taking a page from the system gives an idle one back. So the
 * slab never grows more than that beyond the most that was in use.
 */
#pragma once

#include "base/block.h"
#include "base/list.h"

/* A region's number, and a distance into it in grains. 0 is no cell. */
typedef uint32_t Ref;

#define SLAB_GRAIN 8
#define SLAB_LARGEST_CELL ((size_t)SLAB_GRAIN * LONGEST_RUN_OF_GRAINS)
#define SLAB_PAGE_SIZE ((size_t)SLAB_GRAIN * BLOCK_GRAINS)
#define SLAB_OFFSET_BITS 18
#define SLAB_REGION_SIZE ((size_t)SLAB_GRAIN << SLAB_OFFSET_BITS)
#define SLAB_REGION_COUNT (1 << (32 - SLAB_OFFSET_BITS))
#define SLAB_PLACE_COUNT (4 * SLAB_REGION_COUNT)
#define SLAB_MOST_IDLE ((size_t)2 << 20)

/* A region serves one pool. */
typedef enum Pool {
    SMALL_POOL,  /* single pages, whose contents have Refs */
    MEDIUM_POOL, /* aligned runs of MEDIUM_PAGES */
    LARGE_POOL,  /* runs of up to LONGEST_RUN_OF_GRAINS pages */
    POOL_COUNT,
} Pool;

#define MEDIUM_PAGES 16

/* The start of a region. Its first MEDIUM_PAGES are kept for this, and mostly never touched. */
typedef struct Region {
    Block pages;
    uint64_t idle[BLOCK_GRAINS / WORD_BITS];
    List in_idle; /* in the slab's list while a page may be idle */
    Pool pool;
    Block blocks[]; /* for the takers of pages: one for each run of a small or medium pool */
} Region;

/* From a small region's number to its address, which is aligned to its size, and back. A number in
 * each region would be slower: all would compete for one set of the cache and of the TLB. */
extern char *slab_regions[SLAB_REGION_COUNT];
extern uint16_t slab_region_numbers[SLAB_PLACE_COUNT];

/* Uninitialised, or NULL. */
char *slab_take_pages(Pool pool, size_t count);
void slab_give_back_pages(void *start, size_t count);

size_t slab_idle_bytes(void);

/* Gives a few idle pages back to the system. True while there may be more. */
bool slab_trim(void);

static inline size_t slab_offset(const void *address) {
    return (uintptr_t)address % SLAB_REGION_SIZE;
}

static inline Region *slab_region_of(const void *address) {
    return (Region *)(void *)((char *)address - slab_offset(address));
}

static inline void *slab_at(Ref ref) {
    return slab_regions[ref >> SLAB_OFFSET_BITS] +
           (size_t)(ref % (1 << SLAB_OFFSET_BITS)) * SLAB_GRAIN;
}

/* No two small regions have the same place. */
static inline size_t slab_place(const void *address) {
    return (uintptr_t)address / SLAB_REGION_SIZE % SLAB_PLACE_COUNT;
}

static inline Ref slab_ref(const void *cell) {
    return (Ref)slab_region_numbers[slab_place(cell)] << SLAB_OFFSET_BITS |
           (Ref)(slab_offset(cell) / SLAB_GRAIN);
}
