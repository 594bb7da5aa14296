/* Workers, which receive jobs and acknowledge them. */
#pragma once

#include "client.h"

/* Has a client of tqd work off the `count` jobs that it has scheduled. */
void cycle_consume(Client *client, size_t count);
