#include "base/slab.h"

#include <assert.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/poison.h"

#ifndef MADV_POPULATE_WRITE /* glibc has it from 2.35 */
#define MADV_POPULATE_WRITE 23
#endif

#define HEADER_PAGES MEDIUM_PAGES
#define POPULATED_PAGES 16
#define PAGES_PER_TRIM 64
#define TRIM_CALL_COST 8 /* in pages */

static_assert(SLAB_REGION_SIZE == BLOCK_GRAINS * SLAB_PAGE_SIZE, "a region is a block of pages");
static_assert(sizeof(Region) + BLOCK_GRAINS * sizeof(Block) <= HEADER_PAGES * SLAB_PAGE_SIZE,
              "a region's header fits");

char *slab_regions[SLAB_REGION_COUNT];
uint16_t slab_region_numbers[SLAB_PLACE_COUNT];

static struct {
    Bins pools[POOL_COUNT];
    List idle_regions;
    size_t idle_pages;
    size_t first_free_number; /* none below it is free */
} slab = {.idle_regions = {&slab.idle_regions, &slab.idle_regions}};

/* Regions */

static char *map_aligned(void) {
    char *mapped = mmap(NULL, 2 * SLAB_REGION_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t lead = SLAB_REGION_SIZE - slab_offset(mapped);
    munmap(mapped, lead);
    if (lead < SLAB_REGION_SIZE)
        munmap(mapped + lead + SLAB_REGION_SIZE, SLAB_REGION_SIZE - lead);
    return mapped + lead;
}

static bool place_is_taken(const char *region) {
    const char *holder = slab_regions[slab_region_numbers[slab_place(region)]];
    return holder && slab_place(holder) == slab_place(region);
}

static char *map_numbered(void) {
    while (slab.first_free_number < SLAB_REGION_COUNT && slab_regions[slab.first_free_number])
        slab.first_free_number++;
    char *region = slab.first_free_number < SLAB_REGION_COUNT ? map_aligned() : NULL;
    /* Places repeat only every 128 GiB. A misfit stays mapped, or it would be offered again. */
    while (region && place_is_taken(region))
        region = map_aligned();
    if (region) {
        slab_region_numbers[slab_place(region)] = (uint16_t)slab.first_free_number;
        slab_regions[slab.first_free_number] = region;
    }
    return region;
}

static Block *add_region(Pool pool) {
    Region *region = (void *)(pool == SMALL_POOL ? map_numbered() : map_aligned());
    if (!region)
        return NULL;
    region->pool = pool;
    list_init(&region->in_idle);
    bins_add(&slab.pools[pool], &region->pages, HEADER_PAGES);
    return &region->pages;
}

static void remove_region(Region *region) {
    if (region->pool == SMALL_POOL) {
        size_t number = slab_region_numbers[slab_place(region)];
        slab_regions[number] = NULL;
        slab.first_free_number = MIN(slab.first_free_number, number);
    }
    bins_remove(&slab.pools[region->pool], &region->pages);
    UNPOISON(region, SLAB_REGION_SIZE);
    munmap(region, SLAB_REGION_SIZE);
}

/* Trimming */

static void begin_idleness(Region *region, size_t start, size_t end) {
    slab.idle_pages += end - start - bitmap_count(region->idle, start, end);
    bitmap_fill(region->idle, start, end, true);
    if (!list_linked(&region->in_idle))
        list_append(&slab.idle_regions, &region->in_idle);
}

/* Returns how many of the pages were idle. */
static size_t end_idleness(Region *region, size_t start, size_t end) {
    size_t count = bitmap_count(region->idle, start, end);
    bitmap_fill(region->idle, start, end, false);
    slab.idle_pages -= count;
    return count;
}

/* Trims the free pages from an idle one on. The system's pages may be larger than the slab's, and
 * one that is partly in use has to stay. */
static size_t trim_run(Region *region, size_t first) {
    size_t unit = (size_t)sysconf(_SC_PAGESIZE) / SLAB_PAGE_SIZE;
    size_t hole_start = bitmap_zeros_start(region->pages.taken, first);
    size_t hole_end = bitmap_find(region->pages.taken, first, BLOCK_GRAINS, true);
    size_t start = MAX(first / unit * unit, roundup(hole_start, unit));
    size_t end = MIN(hole_end, roundup(first + PAGES_PER_TRIM, unit));
    if (start < end / unit * unit)
        madvise((char *)region + start * SLAB_PAGE_SIZE,
                (end / unit * unit - start) * SLAB_PAGE_SIZE, MADV_DONTNEED);
    return end_idleness(region, first, end);
}

/* Takes the next step in the region that has been idle longest. Returns the pages trimmed. */
static size_t trim_step(void) {
    Region *region = CONTAINER_OF(slab.idle_regions.next, Region, in_idle);
    size_t first = bitmap_find(region->idle, 0, BLOCK_GRAINS, true);
    if (first < BLOCK_GRAINS)
        return trim_run(region, first);
    list_remove(&region->in_idle);
    if (region->pages.hole_length == BLOCK_GRAINS - HEADER_PAGES)
        remove_region(region);
    return 0;
}

bool slab_trim(void) {
    for (size_t work = 0; work < PAGES_PER_TRIM && !list_empty(&slab.idle_regions);)
        work += TRIM_CALL_COST + trim_step();
    return !list_empty(&slab.idle_regions);
}

size_t slab_idle_bytes(void) {
    return slab.idle_pages * SLAB_PAGE_SIZE;
}

/* Pages */

/* One call makes pages resident in two thirds of the time that a fault for each takes. Before
 * Linux 5.14 it fails, which does no harm. Returns how many pages have become idle. */
static size_t populate(Region *region, size_t start, size_t count) {
    size_t hole_end = bitmap_find(region->pages.taken, start + count, BLOCK_GRAINS, true);
    size_t end = MIN(hole_end, start + POPULATED_PAGES), idle_before = slab.idle_pages;
    madvise((char *)region + start * SLAB_PAGE_SIZE, (end - start) * SLAB_PAGE_SIZE,
            MADV_POPULATE_WRITE);
    if (end > start + count)
        begin_idleness(region, start + count, end);
    return slab.idle_pages - idle_before;
}

char *slab_take_pages(Pool pool, size_t count) {
    Block *pages = bins_find(&slab.pools[pool], count);
    if (!pages && !(pages = add_region(pool)))
        return NULL;
    Region *region = slab_region_of(pages);
    size_t start = block_take(&slab.pools[pool], pages, count);
    size_t fresh = count - end_idleness(region, start, start + count);
    if (fresh)
        fresh += populate(region, start, count);
    for (size_t trimmed = 0; trimmed < fresh && slab_idle_bytes() > SLAB_MOST_IDLE;)
        trimmed += trim_step();
    return (char *)region + start * SLAB_PAGE_SIZE;
}

void slab_give_back_pages(void *start, size_t count) {
    Region *region = slab_region_of(start);
    size_t first = slab_offset(start) / SLAB_PAGE_SIZE;
    block_give_back(&slab.pools[region->pool], &region->pages, first, count);
    begin_idleness(region, first, first + count);
}
