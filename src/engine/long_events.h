/*
 * Limits the copies of large payloads that wait to be sent for a user who is overdrawn.
 *
 * Such a user must still get events, or its workers could never empty a queue. But one payload on
 * each of thousands of connections would be far past the quota. So only ASSURED_CONNECTIONS of them
 * have a long event waiting at a time, and the others wait in line.
 */
#pragma once

#include "base/list.h"
#include "engine/types.h"

/* One connection's part. */
typedef struct LongEvent {
    Client *client;
    List in_line;
    bool is_counted;
} LongEvent;

void long_event_init(LongEvent *event, Client *client);

/* False if it has to wait. The client gets a turn when it is no longer in line. */
bool long_event_begin(LongEvent *event);

/* It has been sent, if there was one. */
void long_event_end(LongEvent *event);

/* Call after each round of work. Wakes, for each user, the next one that need wait no longer. */
void long_events_wake(Engine *engine);
