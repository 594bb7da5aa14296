/*
 * The journal's records in memory. They go in as they happened, and come out by rising id, combined
 * into one for each id.
 *
 * They are kept in chunks that fit the CPU's cache. Each is sorted when it is full, and a heap
 * merges the chunks on the way out, so no call does work in proportion to the whole. Nothing may be
 * added once reading has begun. A zeroed Backlog is empty.
 */
#pragma once

#include "record/change.h"

typedef struct Chunk Chunk;

typedef struct ChunkCursor {
    uint64_t id; /* of the chunk's next change */
    size_t age;  /* the chunk's position, which settles ties */
} ChunkCursor;

typedef struct Backlog {
    Chunk **chunks; /* oldest first */
    size_t chunk_count;
    ChunkCursor *heap; /* NULL until reading begins */
    size_t heap_count;
    /* Of all the records that were added: */
    uint64_t count;
    uint64_t puts;
    uint64_t bytes;
    uint64_t longest;
    uint64_t top_id;
} Backlog;

#define BACKLOG_END UINT64_MAX

/* Copies a series of records. False if one is malformed. */
bool backlog_add(Backlog *backlog, Span records);

/* About the memory that it takes. */
uint64_t backlog_size(const Backlog *backlog);

/* The id that backlog_take would give, or BACKLOG_END. */
uint64_t backlog_next_id(Backlog *backlog);

/* There must be a next id. The spans last until the backlog is cleared. */
Change backlog_take(Backlog *backlog);

/* Makes all that was taken come out again. */
void backlog_rewind(Backlog *backlog);

void backlog_clear(Backlog *backlog);
