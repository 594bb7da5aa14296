/*
 * An allocator of small cells that have no header and a 32-bit name, a Ref.
 *
 * A timer is pointed at four times (two list links, two tables), so half-size pointers are much of
 * its small footprint. Like malloc's heap there is one slab in a process, so a Ref alone finds its
 * cell. It is not thread-safe.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A region's number, and a distance into it in grains. 0 is no cell. */
typedef uint32_t Ref;

#define SLAB_LARGEST_CELL 1024
#define SLAB_GRAIN 8
#define SLAB_OFFSET_BITS 18
#define SLAB_REGION_SIZE ((size_t)SLAB_GRAIN << SLAB_OFFSET_BITS)
#define SLAB_REGION_COUNT (1 << (32 - SLAB_OFFSET_BITS))

#define SLAB_PLACE_COUNT (4 * SLAB_REGION_COUNT)

/* From a region's number to its address, which is aligned to its size, and back. A header in each
 * region would be slower: all would compete for one set of the cache and of the TLB. */
extern char *slab_regions[SLAB_REGION_COUNT];
extern uint16_t slab_region_numbers[SLAB_PLACE_COUNT];

/* Uninitialised, or NULL. */
void *slab_alloc(size_t size);
void slab_free(void *cell);

/* Gives a few empty pages back to the system. True while there are more. */
bool slab_trim(void);

static inline size_t slab_cell_size(size_t size) {
    return (size + SLAB_GRAIN - 1) / SLAB_GRAIN * SLAB_GRAIN;
}

static inline void *slab_at(Ref ref) {
    return slab_regions[ref >> SLAB_OFFSET_BITS] +
           (size_t)(ref % (1 << SLAB_OFFSET_BITS)) * SLAB_GRAIN;
}

/* No two regions have the same place. */
static inline size_t slab_place(const void *address) {
    return (uintptr_t)address / SLAB_REGION_SIZE % SLAB_PLACE_COUNT;
}

static inline Ref slab_ref(const void *cell) {
    return (Ref)slab_region_numbers[slab_place(cell)] << SLAB_OFFSET_BITS |
           (Ref)((uintptr_t)cell % SLAB_REGION_SIZE / SLAB_GRAIN);
}
