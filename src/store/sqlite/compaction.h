/*
 * Giving space back after a peak. Between commits, the rows are copied in key order into a new
 * file, which then takes the database's place. Meanwhile rows may be appended, but none changed.
 *
 * SQLite's VACUUM can't be sliced, and its incremental vacuum takes a time that grows with the
 * square of the free pages.
 */
#pragma once

#include "store/sqlite/space.h"

/* All zeros is none under way. */
typedef struct Compaction {
    Database draft;
    File file;                          /* the draft's */
    uint64_t next_keys[TABLE_RUNS + 1]; /* the rows below these are copied */
    File leftover;                      /* no longer has a name, and is freed in slices */
} Compaction;

static inline bool compaction_is_copying(const Compaction *compaction) {
    return compaction->draft.handle != NULL;
}

static inline bool compaction_is_under_way(const Compaction *compaction) {
    return compaction_is_copying(compaction) || compaction->leftover.size > 0;
}

/* Does one slice, of a new compaction if none is under way. False if the disk has no space for it.
 */
bool compaction_advance(Compaction *compaction, Space *space, Contents contents);

/* Gives up the copy, if there is one. */
void compaction_abandon(Compaction *compaction);
