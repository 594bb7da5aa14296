/* Workers, which receive jobs and acknowledge them. */
#pragma once

#include "client.h"

/* Has a client of tqd work off the `count` jobs that it has scheduled. */
void cycle_consume(Client *client, size_t count);

/* Likewise, but each is settled by a line of `start`, its receipt and `end`, whose reply begins as
 * `settled`. That may leave timers behind. */
void cycle_settle(Client *client, size_t count, const char *start, const char *end,
                  const char *settled);
