/*
 * How much disk the store holds, and what it may promise on the strength of that.
 *
 * The unused part of each file is, in this order: what the accepted timers still need, a reserve
 * for deletions and progress, and room for new timers. Only the room is ever offered, so the rest
 * is there whatever happens to the disk.
 */
#pragma once

#include "store/sqlite/database.h"
#include "store/sqlite/files.h"

/* What the store has taken on. */
typedef struct Duties {
    uint64_t timers;
    uint64_t unfolded; /* bytes that folding the journal may add to the runs */
} Duties;

typedef struct Space {
    Files *files;
    Database *database;
    DatabaseUse use;
    uint64_t unmeasured; /* what commits may have added to it since */
    uint64_t database_capacity;
    uint64_t log_capacity;
    uint64_t disk_free;
    uint64_t size_limit;
    bool disk_full;
    uint64_t timers_when_filled;
} Space;

/* Below this much room, the largest single timer might be refused. */
#define ROOM_TIGHT (320 * 1024)

/* The room on a disk that is far from full. */
#define ROOM_AMPLE (16 * 1024 * 1024)

/* Brings the figures up to date. */
void space_measure(Space *space);

/* Allows for a commit until the next measuring. */
void space_note_commit(Space *space, uint64_t batch_bytes);

/* Notices when the disk fills up, and when it no longer is full. */
void space_note_disk(Space *space, Duties duties);

/* Grows the files towards the full reserve and room, as far as the disk allows. */
void space_provide(Space *space, Duties duties);

/* What store_room says. 0 means that the store is full. */
uint64_t space_room(const Space *space, Duties duties);

/* Whether a batch can be committed and later folded. Grows the files if it must. */
bool space_admit(Space *space, Duties with_batch, uint64_t batch_bytes);

/* Call before a transaction that changes about that many bytes: it may need a checkpoint first. */
void space_clear_log(Space *space, uint64_t bytes);

/* The bytes that one slice of housekeeping may write. */
uint64_t space_slice(const Space *space);

/* Gives space back if the files are far larger than they need be. False if it does nothing. */
bool space_shrink(Space *space, Duties duties);

/* Leaves everything in the database file, and closes SQLite. */
void space_close(Space *space);
