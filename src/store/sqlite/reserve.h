/*
 * Spare space on a copy-on-write file system, where even overwriting a file takes new blocks, so
 * that space allocated inside the database is no guarantee. It is a file of noise, which is given
 * up piece by piece when the disk is full. On other file systems there is none.
 *
 * Nothing here fails: without its reserve, the store runs as well as it can.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool reserve_is_needed(void);

/* Gives up a piece if the disk has less than that free, and takes all back once there is space.
 * True if the reserve is whole. */
bool reserve_maintain(void);

/* Gives up a piece. */
void reserve_release(void);
