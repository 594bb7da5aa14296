/*
 * The soonest pending timers, for top. The daemon lists in no order, so finding them takes a walk
 * over all its timers. The walk goes a page at a time, and rests ten times as long as it ran: a
 * view of a busy daemon must not be what keeps it busy.
 */
#pragma once

#include "tqctl/common/daemon.h"

#define UPCOMING_LIMIT 256

typedef struct Soonest {
    TqMessage *entries[UPCOMING_LIMIT]; /* in order */
    size_t count;
} Soonest;

/* All zeros is a fresh one. */
typedef struct Upcoming {
    Soonest known; /* from the last whole walk */
    Soonest found;
    TqRequest *walk; /* NULL between walks */
    Micros started;
    Micros rests_until;
} Upcoming;

/* Starts a walk, unless one is running or the rest is not over. */
void upcoming_refresh(Upcoming *upcoming);
/* Takes one page of the walk, and says whether there was a walk. */
bool upcoming_step(Upcoming *upcoming, TqClient *client);
void upcoming_free(Upcoming *upcoming);
