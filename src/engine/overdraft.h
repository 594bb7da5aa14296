/*
 * The long messages of a user who is overdrawn.
 *
 * Such a user must still be able to work off a queue, whatever the size of its jobs. But one long
 * message on each of thousands of connections would be far past the quota. So at any time only
 * ASSURED_CONNECTIONS of them hold a long line that has come in, and as many a long event that has
 * yet to go out. A client that sends whole lines and reads its events holds neither for long.
 */
#pragma once

#include "base/list.h"
#include "engine/types.h"

/* One connection's part. */
typedef struct Overdraft {
    Client *client;
    List in_line; /* while it waits for leave to hold a long event */
    bool has_event;
    bool has_line;
} Overdraft;

void overdraft_init(Overdraft *overdraft, Client *client);
void overdraft_finish(Overdraft *overdraft);

/* Whether it may hold a long line. Ending is harmless if it holds none, here and below. */
bool overdraft_begin_line(Overdraft *overdraft);
void overdraft_end_line(Overdraft *overdraft);

/* False if it has to wait. The client gets a turn when it is no longer in line. */
bool overdraft_begin_event(Overdraft *overdraft);
void overdraft_end_event(Overdraft *overdraft);

/* Call after each round of work. Wakes, for each user, the next one that need wait no longer. */
void overdrafts_wake(Engine *engine);
