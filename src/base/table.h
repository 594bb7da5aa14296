/*
 * A hash table of Refs that never pauses to grow, and can be walked while it changes.
 *
 * The top bits of a hash choose a segment, and a segment that fills up is resized or split by
 * itself, so no step moves more than a few thousand entries. Entries lie in order of hash (linear
 * probing, kept sorted), so a hash is a cursor that survives any resizing.
 *
 * The table knows hashes, not keys: callers look through the entries that have theirs.
 *
 *     for (TableEntry *entry = table_seek(table, hash); entry->hash == hash; entry++)
 */
#pragma once

#include "base/budget.h"
#include "base/prefetch.h"
#include "base/slab.h"

/* The hash of an empty place. It sorts last, so every search stops there. */
#define TABLE_EMPTY UINT32_MAX

typedef struct TableEntry {
    uint32_t hash;
    Ref ref;
} TableEntry;

typedef struct TableSegment {
    TableEntry *entries; /* the last is always empty */
    uint32_t homes;      /* hashes are spread over this many entries; the rest take the overflow */
    uint32_t length;
    uint32_t count;
    uint16_t depth; /* how many top bits its hashes share */
    bool overflows; /* the entry before the last has been taken */
} TableSegment;

/* All zeros but the budget is an empty table. */
typedef struct Table {
    /* 2^depth places. A shallower segment has a run of them: it lies in the first, and the others
     * have only its depth. */
    TableSegment *directory;
    uint32_t depth;
    uint8_t variation; /* in the size of the segment that was built last */
    size_t count;
    Budget *budget;
} Table;

/* False, with nothing changed, when out of memory. */
bool table_insert(Table *table, uint32_t hash, Ref ref);

/* Does nothing if there is no such entry. */
void table_remove(Table *table, uint32_t hash, Ref ref);

/* The first entry whose hash is at least `hash`, or NULL. */
const TableEntry *table_lower_bound(const Table *table, uint32_t hash);

/* Asks the cache for the places of up to PREFETCH_GROUP hashes. */
void table_prefetch(const Table *table, const uint32_t *hashes, size_t count);

/* Asks the cache for the cell that a walk will meet a few entries after `entry`. */
void table_prefetch_ahead(const Table *table, const TableEntry *entry);

void table_free(Table *table);

static inline uint32_t table_hash(uint64_t bits) {
    uint32_t hash = (uint32_t)(bits >> 32);
    return hash - (hash == TABLE_EMPTY);
}

static inline TableSegment *table_segment(const Table *table, uint32_t hash) {
    size_t place = (uint64_t)hash << table->depth >> 32;
    uint32_t spare_bits = table->depth - table->directory[place].depth;
    return &table->directory[place >> spare_bits << spare_bits];
}

static inline size_t table_home(const TableSegment *segment, uint32_t hash) {
    return (uint64_t)(uint32_t)(hash << segment->depth) * segment->homes >> 32;
}

/* Where entries with this hash begin, if there are any. Good until the table changes. */
static inline TableEntry *table_seek(const Table *table, uint32_t hash) {
    static TableEntry none = {.hash = TABLE_EMPTY};
    if (!table->directory)
        return &none;
    const TableSegment *segment = table_segment(table, hash);
    TableEntry *entry = &segment->entries[table_home(segment, hash)];
    /* Smaller hashes come first, so the usual few are passed without a branch. */
    entry += (entry[0].hash < hash) + (entry[1].hash < hash);
    while (entry->hash < hash)
        entry++;
    return entry;
}
