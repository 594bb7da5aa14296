/* Walks over what a client may see. A place stays good whatever changes meanwhile. */
#pragma once

#include "engine/client.h"
#include "engine/filter.h"

typedef struct ListingPlace {
    int64_t scope_key;
    uint64_t timer_cursor;
} ListingPlace;

typedef struct Listing {
    QueueAddress queue; /* without a name for the client's own timers */
    bool everywhere;
    Filter filter;
} Listing;

typedef struct Found {
    const Scope *scope;
    const Timer *timer;
} Found;

/* Moves on to the next match. DONE with no timer at the end; UNFINISHED when the work runs out. */
Outcome listing_next(Client *client, const Listing *listing, ListingPlace *place, Found *found,
                     Work *work);

/* Likewise for the queues. `*key` starts at 0. */
Outcome listing_next_queue(const Client *client, int64_t *key, const Queue **found, Work *work);
