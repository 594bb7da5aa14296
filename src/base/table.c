#include "base/table.h"

#include <string.h>
#include <sys/param.h>

#define SPLIT_COUNT 4096
#define MAX_DEPTH 18
#define FEWEST_HOMES 4
#define WALK_LOOKAHEAD 12
#define USUAL_REACH 7 /* of a search or a change, in entries from its home */
#define VARIATION_STEP 157

/* A segment is built 53% to 62% full and rebuilt at 81%: 10 to 15 bytes an entry. Were they all
 * built alike, evenly spread hashes would have them all rebuilt at the same moment. */
static uint32_t homes_for(size_t count, uint8_t variation) {
    return (uint32_t)(count * (1664 + variation) / 1024 + FEWEST_HOMES);
}

static bool is_crowded(const TableSegment *segment) {
    return segment->overflows || (size_t)segment->count * 16 >= (size_t)segment->homes * 13;
}

static bool is_sparse(const TableSegment *segment) {
    return segment->homes > 4 * homes_for(segment->count, 0);
}

static size_t place_count(const Table *table) {
    return (size_t)1 << table->depth;
}

static size_t run_length(const Table *table, const TableSegment *segment) {
    return (size_t)1 << (table->depth - segment->depth);
}

static void release(const Table *table, const TableSegment *segment) {
    budget_free(table->budget, segment->entries, segment->length * sizeof(TableEntry));
}

static TableSegment *new_directory(const Table *table, size_t places) {
    TableSegment *directory = budget_alloc(table->budget, places * sizeof *directory);
    return directory ? memset(directory, 0, places * sizeof *directory) : NULL;
}

static void release_directory(Table *table) {
    budget_free(table->budget, table->directory, place_count(table) * sizeof(TableSegment));
    table->directory = NULL;
}

/* Copies entries to their homes or just after, keeping the last two places empty. */
static bool lay_out(TableSegment segment, const TableEntry *from, const TableEntry *end) {
    memset(segment.entries, 0xff, segment.length * sizeof(TableEntry));
    size_t next = 0;
    /* Empty entries overwrite a free place, since no predictor could learn a branch on them. */
    for (; from < end && next + 2 < segment.length; from++) {
        size_t live = from->hash != TABLE_EMPTY;
        size_t home = table_home(&segment, from->hash) & -live;
        next = MAX(next, home);
        segment.entries[next] = *from;
        next += live;
    }
    return from == end && next + 2 <= segment.length;
}

static bool build(Table *table, TableSegment *segment, const TableEntry *from,
                  const TableEntry *end) {
    segment->homes = homes_for(segment->count, table->variation += VARIATION_STEP);
    for (uint32_t overflow = 4 + segment->homes / 64;; overflow *= 4) {
        segment->length = segment->homes + overflow;
        segment->entries = budget_alloc(table->budget, segment->length * sizeof(TableEntry));
        if (!segment->entries)
            return false;
        if (lay_out(*segment, from, end))
            return true;
        release(table, segment);
    }
}

static bool rebuild(Table *table, TableSegment *segment) {
    TableSegment fresh = {.count = segment->count, .depth = segment->depth};
    if (!build(table, &fresh, segment->entries, segment->entries + segment->length))
        return false;
    release(table, segment);
    *segment = fresh;
    return true;
}

static bool deepen_directory(Table *table) {
    size_t places = place_count(table);
    TableSegment *directory = new_directory(table, 2 * places);
    if (!directory)
        return false;
    for (size_t i = 0; i < places; i++) {
        directory[2 * i] = table->directory[i];
        directory[2 * i + 1].depth = table->directory[i].depth;
    }
    release_directory(table);
    table->directory = directory;
    table->depth++;
    return true;
}

static bool split(Table *table, uint32_t hash) {
    if (table_segment(table, hash)->depth == table->depth && !deepen_directory(table))
        return false;
    TableSegment *segment = table_segment(table, hash);
    TableSegment low = {.depth = segment->depth + 1};
    TableSegment high = low;
    uint32_t boundary = (hash >> (32 - low.depth) | 1) << (32 - low.depth);
    const TableEntry *middle = table_seek(table, boundary);
    for (const TableEntry *entry = segment->entries; entry < middle; entry++)
        low.count += entry->hash != TABLE_EMPTY;
    high.count = segment->count - low.count;
    if (!build(table, &low, segment->entries, middle))
        return false;
    if (!build(table, &high, middle, segment->entries + segment->length)) {
        release(table, &low);
        return false;
    }
    size_t run = run_length(table, segment);
    release(table, segment);
    for (size_t i = 0; i < run; i++)
        segment[i].depth = low.depth;
    segment[0] = low;
    segment[run / 2] = high;
    return true;
}

static bool create_directory(Table *table) {
    static const TableEntry nothing;
    table->directory = new_directory(table, 1);
    if (table->directory && !build(table, table->directory, &nothing, &nothing))
        release_directory(table);
    return table->directory != NULL;
}

static bool try_insert(Table *table, TableSegment *segment, TableEntry added) {
    if (is_crowded(segment))
        return false;
    TableEntry *place = table_seek(table, added.hash);
    for (; added.hash != TABLE_EMPTY; place++) {
        TableEntry pushed = *place;
        *place = added;
        added = pushed;
    }
    segment->overflows = place == segment->entries + segment->length - 1;
    segment->count++;
    table->count++;
    return true;
}

bool table_insert(Table *table, uint32_t hash, Ref ref) {
    if (!table->directory && !create_directory(table))
        return false;
    for (;;) {
        TableSegment *segment = table_segment(table, hash);
        if (try_insert(table, segment, (TableEntry){hash, ref}))
            return true;
        bool large = segment->count >= SPLIT_COUNT && segment->depth < MAX_DEPTH;
        if (!(large ? split(table, hash) : rebuild(table, segment)))
            return false;
    }
}

void table_remove(Table *table, uint32_t hash, Ref ref) {
    const TableEntry *entry = table_seek(table, hash);
    while (entry->hash == hash && entry->ref != ref)
        entry++;
    if (entry->hash != hash)
        return;
    TableSegment *segment = table_segment(table, hash);
    TableEntry *entries = segment->entries;
    size_t hole = (size_t)(entry - entries);
    for (; entries[hole + 1].hash != TABLE_EMPTY &&
           table_home(segment, entries[hole + 1].hash) <= hole;
         hole++)
        entries[hole] = entries[hole + 1];
    entries[hole] = (TableEntry){TABLE_EMPTY, UINT32_MAX};
    segment->count--;
    if (--table->count == 0)
        table_free(table);
    else if (is_sparse(segment))
        rebuild(table, segment);
}

const TableEntry *table_lower_bound(const Table *table, uint32_t hash) {
    if (!table->directory)
        return NULL;
    const TableSegment *segment = table_segment(table, hash);
    const TableEntry *entry = table_seek(table, hash);
    for (;;) {
        for (; segment->count && entry < segment->entries + segment->length; entry++)
            if (entry->hash != TABLE_EMPTY)
                return entry;
        segment += run_length(table, segment);
        if (segment == table->directory + place_count(table))
            return NULL;
        entry = segment->entries;
    }
}

void table_prefetch(const Table *table, const uint32_t *hashes, size_t count) {
    const void *homes[PREFETCH_GROUP];
    if (!table->directory)
        return;
    for (size_t i = 0; i < count; i++) {
        const TableSegment *segment = table_segment(table, hashes[i]);
        homes[i] = &segment->entries[table_home(segment, hashes[i])];
    }
    prefetch_each(homes, count, USUAL_REACH * sizeof(TableEntry));
}

void table_prefetch_ahead(const Table *table, const TableEntry *entry) {
    const TableSegment *segment = table_segment(table, entry->hash);
    size_t ahead = (size_t)(entry - segment->entries) + WALK_LOOKAHEAD;
    for (size_t i = ahead; i < ahead + 3 && i < segment->length; i++)
        if (segment->entries[i].hash != TABLE_EMPTY)
            prefetch(slab_at(segment->entries[i].ref));
}

void table_free(Table *table) {
    if (!table->directory)
        return;
    for (size_t i = 0; i < place_count(table); i += run_length(table, &table->directory[i]))
        release(table, &table->directory[i]);
    release_directory(table);
    *table = (Table){.budget = table->budget};
}
