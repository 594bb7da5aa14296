/*
 * What the kernel holds of the bytes that the daemon has sent and clients have yet to read.
 *
 * Each socket may buffer some 200 KiB, so a user with many connections could hold gigabytes there.
 * Asking the kernel takes a system call. So each send only adds an overestimate to the user's
 * `in_kernel`, and estimates are replaced by measurements when a user seems to have too much. If
 * that is so, the user's connections are sent a little at a time, each when it has read the last.
 */
#pragma once

#include "base/list.h"
#include "engine/engine.h"

/* One connection's. */
typedef struct Unread {
    List link; /* among all that have bytes, the one measured longest ago first */
    Budget *budget;
    int fd;
    size_t bytes;
} Unread;

void unread_init(Unread *unread, Budget *budget, int fd);
void unread_finish(Unread *unread);

/* How many of `wanted` bytes may be sent now. If none, the socket will report room later. */
size_t unread_allow(Unread *unread, List *all, const Engine *engine, size_t wanted);

void unread_note_sent(Unread *unread, List *all, size_t length);

/* Whether too much is there to be left behind in a closed socket, where it could not be counted. */
bool unread_is_large(Unread *unread);
