/*
 * Changes go in as they happened, and come out by rising id, combined into one for each id.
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
    uint64_t bytes;   /* of all the records that were added */
    uint64_t growth;  /* change_growth of the records that are not yet taken */
    uint64_t puts;    /* among those */
    uint64_t longest; /* record */
} Backlog;

#define BACKLOG_END UINT64_MAX

/* Copies one record. `change` is its decoded form. */
void backlog_add(Backlog *backlog, const Change *change, Span record);

/* The id that backlog_take would give, or BACKLOG_END. */
uint64_t backlog_next_id(Backlog *backlog);

/* There must be a next id. The spans last until the backlog is cleared. */
Change backlog_take(Backlog *backlog);

/* Makes all that was taken come out again. */
void backlog_rewind(Backlog *backlog);

void backlog_clear(Backlog *backlog);
