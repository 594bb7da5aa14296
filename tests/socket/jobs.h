/* Steps that the tests of jobs share. All act on the queue "q". In `fields`, ' stands for ". */
#pragma once

#include "socket/helpers.h"

/* Sends a request of that op and returns its reply, which must be a success. */
Json *in_queue(Client *client, const char *op, const char *fields, ...) PRINTF_LIKE(3);
/* The same for a request with the receipt of a delivery. */
Json *settle(Client *client, const char *op, Json *delivery, const char *fields);
Json *reclaim(Client *client, Json *delivery);

/* Requires that the reply to a schedule has that one of "kept", "updated" and "replaced". */
Json *assert_effect(Json *reply, const char *effect);

/* Schedules a timer of that name for now, and waits until it has expired. Returns its id. */
int64_t make_ready(Client *client, const char *name, const char *fields);
/* Triggers the timer of that name, and returns its delivery. */
Json *run_now(Client *worker, const char *name);

Json *entry_named(Client *client, const char *name); /* there must be exactly one */
Json *runs_of(Client *client, const char *fields);
Json *queue_stats(Client *client);

/* Long enough for an offer that should not be made to have been made. */
void assert_no_offer(Client *worker);
