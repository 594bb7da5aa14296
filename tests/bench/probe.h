/*
 * The quiet client: a thread with a connection of its own, under another uid if we are root.
 *
 * It has one timer at every 1 ms, and sends a ping about as often whether or not the last was
 * answered. A missed expiry counts with the lateness that it had. So a stall of 50 ms weighs fifty
 * samples, as it should, and not one.
 */
#pragma once

#include "server.h"

typedef struct Probe Probe;

Probe *probe_start(const Server *server);

/* Only pings sent and expiries due from now on count. */
void probe_begin(Probe *probe);

/* Waits for what is still on its way, records its percentiles, and frees the probe. */
void probe_finish(Probe *probe, const char *neighbour);
