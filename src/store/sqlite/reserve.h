/*
 * Spare space on a copy-on-write file system, where even overwriting a file takes new blocks, so
 * that space allocated inside the database is no guarantee. It is noise, which is given up piece by
 * piece when a write finds the disk full. On other file systems there is none.
 *
 * Half is a file that outlasts the process, for a start on a full disk. The other half has no name,
 * so that no backup of the folder shares its blocks, and keeps them from being freed.
 *
 * Nothing here fails: without its reserve, the store runs as well as it can.
 */
#pragma once

#include <stdbool.h>

bool reserve_is_needed(void);

/* Takes back what was given up, if there is space. True if it is whole, and the disk not full. */
bool reserve_maintain(void);

/* Gives up a piece. False if none is left. It leaves errno alone. */
bool reserve_release(void);
