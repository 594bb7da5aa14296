/*
 * Everything that the store doesn't hold, as bytes for the next daemon: the sessions with their
 * timers, subscriptions and receipts, and the queue timers that aren't durable. Timers travel as
 * the store's own change records.
 */
#pragma once

#include "protocol/session.h"

/* The engine must be closed and stored. False when out of memory. */
bool handover_write(Protocol *protocol, Buffer *out);

/*
 * Follows the store's load, and opens sessions in the order that they had. On failure some may be
 * open but incomplete: the caller closes them all.
 */
bool handover_read(Protocol *protocol, Span handover, Problem *problem);

/* A handover ends with this checksum of all that comes before it. */
#define HANDOVER_SEAL_SIZE 8
void handover_seal(Span body, char seal[HANDOVER_SEAL_SIZE]);
