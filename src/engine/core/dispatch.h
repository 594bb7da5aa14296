/* What the engine does of its own accord, a turn at a time: expiring, offering and tidying up. */
#pragma once

#include "engine/core/connection.h"
#include "engine/core/queue.h"

/* Frees the queue at the end, if it is unused. */
void dispatch_queue(Queue *queue);

/* Frees a closed client in its last turn. */
void dispatch_client(Client *client);
