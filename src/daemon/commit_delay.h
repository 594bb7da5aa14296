/*
 * Holds a commit back for a moment, so that more clients share its sync.
 *
 * Clients that wait for each reply come back soon after a sync. If the next commit began at once,
 * they would just miss it, and split into two groups that take turns: twice the syncs, and each
 * request waits for two. So it waits until as many connections have a reply in it as were waiting
 * at the last sync, but only for a part of the time that a commit takes. A lone client never waits.
 */
#pragma once

#include <stddef.h>

#include "base/micros.h"

/* All zeros is a start. */
typedef struct CommitDelay {
    size_t waiting;    /* connections, for the open batch */
    size_t committing; /* and for the one on its way */
    size_t expected;
    Micros began; /* the commit on its way */
    Micros until;
} CommitDelay;

static inline void commit_delay_note_waiter(CommitDelay *delay) {
    delay->waiting++;
}

void commit_delay_note_start(CommitDelay *delay, Micros now);
void commit_delay_note_sync(CommitDelay *delay, Micros now);

/* When the next commit may start at the latest, or NEVER if nothing holds it back. */
Micros commit_delay_end(const CommitDelay *delay, Micros now);
