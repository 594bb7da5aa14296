#include "base/budget.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "base/poison.h"

#define MEDIUM_GRAIN ((size_t)SLAB_GRAIN * MEDIUM_PAGES)
#define LARGEST_MEDIUM (MEDIUM_GRAIN * LONGEST_RUN_OF_GRAINS)

/* Both may be "negative". */
static void account_for(Budget *budget, size_t used, size_t waste) {
    for (; budget; budget = budget->parent) {
        budget->used += used;
        budget->waste += waste;
    }
}

size_t budget_cost(size_t size) {
    return size <= SLAB_LARGEST_CELL ? roundup(size, SLAB_GRAIN)
           : size <= LARGEST_MEDIUM  ? roundup(size, MEDIUM_GRAIN)
                                     : roundup(size, SLAB_PAGE_SIZE);
}

/* Objects that share a block. These are inlined for each pool, which turns divisions into shifts.
 */

static inline size_t block_pages(Pool pool) {
    return pool == SMALL_POOL ? 1 : MEDIUM_PAGES;
}

static inline size_t block_size(Pool pool) {
    return block_pages(pool) * SLAB_PAGE_SIZE;
}

static inline size_t grain_size(Pool pool) {
    return block_size(pool) / BLOCK_GRAINS;
}

static inline Block *block_of(const void *address, Pool pool) {
    return &slab_region_of(address)->blocks[slab_offset(address) / block_size(pool)];
}

static inline char *block_start(const Block *block, Pool pool) {
    Region *region = slab_region_of(block);
    return (char *)region + (size_t)(block - region->blocks) * block_size(pool);
}

static Block *open_block(Budget *budget, Pool pool) {
    char *start = slab_take_pages(pool, block_pages(pool));
    if (!start)
        return NULL;
    POISON(start, block_size(pool));
    Block *block = block_of(start, pool);
    bins_add(&budget->bins[pool], block, 0);
    account_for(budget, 0, block_size(pool) + sizeof *block);
    return block;
}

static void close_block(Budget *budget, Pool pool, Block *block) {
    bins_remove(&budget->bins[pool], block);
    account_for(budget, 0, -(block_size(pool) + sizeof *block));
    slab_give_back_pages(block_start(block, pool), block_pages(pool));
}

static inline void *alloc_in_block(Budget *budget, Pool pool, size_t cost) {
    size_t grains = cost / grain_size(pool);
    Block *block = bins_find(&budget->bins[pool], grains);
    if (!block && !(block = open_block(budget, pool)))
        return NULL;
    account_for(budget, cost, -cost);
    return block_start(block, pool) +
           block_take(&budget->bins[pool], block, grains) * grain_size(pool);
}

static inline void free_in_block(Budget *budget, Pool pool, const void *object, size_t cost) {
    Block *block = block_of(object, pool);
    size_t start = slab_offset(object) % block_size(pool) / grain_size(pool);
    account_for(budget, -cost, cost);
    if (block_give_back(&budget->bins[pool], block, start, cost / grain_size(pool)) == BLOCK_GRAINS)
        close_block(budget, pool, block);
}

/* Objects with pages of their own */

static void *map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void *alloc_pages(Budget *budget, size_t cost) {
    void *object = cost <= BUDGET_LARGEST_IN_SLAB
                       ? slab_take_pages(LARGE_POOL, cost / SLAB_PAGE_SIZE)
                       : map(cost);
    if (object)
        budget_charge(budget, cost);
    return object;
}

static void free_pages(Budget *budget, void *object, size_t cost) {
    budget_refund(budget, cost);
    if (cost <= BUDGET_LARGEST_IN_SLAB)
        slab_give_back_pages(object, cost / SLAB_PAGE_SIZE);
    else
        munmap(object, cost);
}

void *budget_remap(Budget *budget, void *object, size_t size, size_t new_size) {
    void *moved = mremap(object, budget_cost(size), budget_cost(new_size), MREMAP_MAYMOVE);
    if (moved == MAP_FAILED)
        return NULL;
    budget_charge(budget, budget_cost(new_size) - budget_cost(size));
    return moved;
}

void *budget_alloc(Budget *budget, size_t size) {
    size_t cost = budget_cost(size);
    void *object = cost <= SLAB_LARGEST_CELL ? alloc_in_block(budget, SMALL_POOL, cost)
                   : cost <= LARGEST_MEDIUM  ? alloc_in_block(budget, MEDIUM_POOL, cost)
                                             : alloc_pages(budget, cost);
    if (object)
        UNPOISON(object, size);
    return object;
}

void budget_free(Budget *budget, void *object, size_t size) {
    if (!object)
        return;
    size_t cost = budget_cost(size);
    if (cost <= BUDGET_LARGEST_IN_SLAB)
        POISON(object, cost);
    if (cost <= SLAB_LARGEST_CELL)
        free_in_block(budget, SMALL_POOL, object, cost);
    else if (cost <= LARGEST_MEDIUM)
        free_in_block(budget, MEDIUM_POOL, object, cost);
    else
        free_pages(budget, object, cost);
}
