/* Regions are cut into pages, and a page serves one size of cell until it is empty again. */
#include "base/slab.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/list.h"
#include "base/prefetch.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

#define PAGE_BITS 13
#define PAGE_GRAINS (1U << PAGE_BITS)
#define PAGE_BYTES ((size_t)PAGE_GRAINS * SLAB_GRAIN)
#define PAGES_PER_REGION (1U << (SLAB_OFFSET_BITS - PAGE_BITS))
#define SIZE_COUNT (SLAB_LARGEST_CELL / SLAB_GRAIN + 1)
#define PAGES_PER_TRIM 8

typedef struct Page {
    List link; /* in `with_room`, `empty` or `returned`; in none while full */
    Ref start;
    Ref freed;          /* a chain through the first bytes of free cells */
    uint16_t untouched; /* the first grain never handed out */
    uint16_t cell_grains;
    uint16_t used;
} Page;

char *slab_regions[SLAB_REGION_COUNT];
uint16_t slab_region_numbers[SLAB_PLACE_COUNT];

static struct {
    Page *pages[SLAB_REGION_COUNT];
    size_t region_count;
    List with_room[SIZE_COUNT];
    List empty;
    List returned; /* empty, and not resident */
} slab;

__attribute__((constructor)) static void slab_init(void) {
    for (size_t i = 0; i < SIZE_COUNT; i++)
        list_init(&slab.with_room[i]);
    list_init(&slab.empty);
    list_init(&slab.returned);
}

static char *map_aligned(void) {
    char *mapped = mmap(NULL, 2 * SLAB_REGION_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t lead = SLAB_REGION_SIZE - (uintptr_t)mapped % SLAB_REGION_SIZE;
    munmap(mapped, lead);
    if (lead < SLAB_REGION_SIZE)
        munmap(mapped + lead + SLAB_REGION_SIZE, SLAB_REGION_SIZE - lead);
    return mapped + lead;
}

static bool place_is_taken(const char *region) {
    const char *holder = slab_regions[slab_region_numbers[slab_place(region)]];
    return holder && slab_place(holder) == slab_place(region);
}

/* Places repeat only every 128 GiB. A misfit stays mapped, or it would be offered again. */
static char *map_region(void) {
    char *region = map_aligned();
    while (region && place_is_taken(region))
        region = map_aligned();
    return region;
}

static bool add_region(void) {
    Page *pages =
        slab.region_count < SLAB_REGION_COUNT ? calloc(PAGES_PER_REGION, sizeof *pages) : NULL;
    char *region = pages ? map_region() : NULL;
    if (!region) {
        free(pages);
        return false;
    }
    Ref start = (Ref)slab.region_count << SLAB_OFFSET_BITS;
    slab_region_numbers[slab_place(region)] = (uint16_t)slab.region_count;
    slab_regions[slab.region_count] = region;
    slab.pages[slab.region_count++] = pages;
    for (Ref i = 0; i < PAGES_PER_REGION; i++) {
        pages[i].start = start + i * PAGE_GRAINS;
        list_init(&pages[i].link);
        list_append(&slab.returned, &pages[i].link);
    }
    return true;
}

static Page *open_page(size_t grains) {
    if (list_empty(&slab.empty) && list_empty(&slab.returned) && !add_region())
        return NULL;
    List *link = list_empty(&slab.empty) ? slab.returned.next : slab.empty.previous;
    Page *page = CONTAINER_OF(link, Page, link);
    page->freed = 0;
    page->untouched = page->start == 0; /* 0 is no cell */
    page->cell_grains = (uint16_t)grains;
    list_append(&slab.with_room[grains], link);
    return page;
}

void *slab_alloc(size_t size) {
    size_t grains = slab_cell_size(size) / SLAB_GRAIN;
    List *pages = &slab.with_room[grains];
    Page *page = list_empty(pages) ? open_page(grains) : CONTAINER_OF(pages->next, Page, link);
    if (!page)
        return NULL;
    Ref *cell = slab_at(page->freed ? page->freed : page->start + page->untouched);
    ASAN_UNPOISON_MEMORY_REGION(cell, grains * SLAB_GRAIN);
    if (page->freed)
        page->freed = *cell;
    else
        page->untouched += grains;
    page->used++;
    if (page->freed)
        prefetch(slab_at(page->freed));
    else if (page->untouched + grains > PAGE_GRAINS)
        list_remove(&page->link);
    return cell;
}

void slab_free(void *cell) {
    Ref ref = slab_ref(cell);
    Page *page = &slab.pages[ref >> SLAB_OFFSET_BITS][(ref >> PAGE_BITS) % PAGES_PER_REGION];
    *(Ref *)cell = page->freed;
    page->freed = ref;
    ASAN_POISON_MEMORY_REGION(cell, (size_t)page->cell_grains * SLAB_GRAIN);
    if (--page->used == 0)
        list_append(&slab.empty, &page->link);
    else if (!list_linked(&page->link))
        list_append(&slab.with_room[page->cell_grains], &page->link);
}

bool slab_trim(void) {
    for (int i = 0; i < PAGES_PER_TRIM && !list_empty(&slab.empty); i++) {
        Page *page = CONTAINER_OF(slab.empty.next, Page, link);
        madvise(slab_at(page->start), PAGE_BYTES, MADV_DONTNEED);
        list_append(&slab.returned, &page->link);
    }
    return !list_empty(&slab.empty);
}
