/*
 * How much disk the store holds, and what it may promise on the strength of that.
 *
 * Both files are longer than their contents, and the rest is allocated, so that no other program
 * can take it. It is, in this order: what the stored objects may still need, for their progress and
 * their deletion, and room for new ones. Only the room is ever offered.
 */
#pragma once

#include "store/sqlite/database.h"
#include "store/sqlite/files.h"

/* The budget of one slice of a merge, where the log is long enough. */
#define SLICE_MOST (256 * 1024)

/* What the store holds. */
typedef struct Contents {
    uint64_t objects;
    uint64_t run_bytes;
    uint64_t unmerged; /* bytes of records in the journal, which a merge may add to the runs */
    uint64_t longest;  /* record */
} Contents;

typedef struct Sizes {
    uint64_t database;
    uint64_t log;
} Sizes;

typedef struct Space {
    Files *files;
    Database *database;
    uint64_t used;       /* in the database */
    uint64_t unmeasured; /* what commits may have added to that since it was measured */
    uint64_t disk_free;
    uint64_t size_limit;
    bool reserve_is_whole;
    bool disk_is_full;
    uint64_t objects_when_filled;
    uint64_t room;      /* as last offered */
    bool is_short;      /* that was less than the daemon should have */
    uint64_t offers[2]; /* the most since the last batch, and since the one before */
} Space;

/* Brings the figures up to date. */
void space_measure(Space *space);

/* Grows the files as far as needed and possible, and sets `room` and `is_short`. */
void space_offer(Space *space, Contents contents, uint64_t wanted_room);

/* Whether a transaction of that many bytes can be committed and later merged. If so, it is next. */
bool space_admit(Space *space, Contents with_it, uint64_t bytes);

/* Call after each batch. */
void space_note_batch(Space *space);

/* Prepares for one slice of a merge, and returns its budget. */
uint64_t space_begin_slice(Space *space, Contents contents);

/* How long the files should be. */
Sizes space_needed(const Space *space, Contents contents);

/* Whether a compaction would gain much, and the disk has the space for one. */
bool space_is_oversized(const Space *space, Contents contents);

/* Whether space_close and space_reopen would gain much. */
bool space_log_is_oversized(const Space *space, Contents contents);

/* Leaves everything in the database file, and closes SQLite. */
void space_close(Space *space);

/* After space_close. It first cuts the log to its size, which is safe only while it is empty. */
void space_reopen(Space *space, Sizes sizes);
