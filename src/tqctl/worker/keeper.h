/*
 * Keeps the connection of a killed worker open until its supervisors have ended its jobs. When it
 * closes, the daemon offers those jobs to the next worker, whose runs would else overlap them.
 *
 * A copy of the connection waits unread in a socket pair, and every supervisor inherits the reading
 * end. So the copy lasts as long as the last of them, and yet the worker can replace it when it
 * reconnects.
 */
#pragma once

#include "tqctl/common/daemon.h"

typedef struct Keeper {
    int reading, writing;
    char *unsubscribe; /* the request's line, which waits with the copy */
} Keeper;

Keeper keeper_open(const char *queue, const Arguments *arguments);
void keeper_close(Keeper *keeper);

/* Lets go of the connection that it had, and keeps this one, which may be NULL. */
void keeper_set(const Keeper *keeper, TqClient *client);

/* For a supervisor whose worker is gone: stops deliveries that nobody would run. */
void keeper_unsubscribe(int reading);
