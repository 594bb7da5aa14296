/* The queues of a "stats" reply, and what is wrong with each. */
#pragma once

#include <stdio.h>

#include "base/micros.h"
#include "tqctl/output/owner.h"

/* The states that a queue counts its timers by. */
#define QUEUE_STATES "pending", "ready", "leased", "failed"

typedef struct QueueInfo {
    const TqMessage *figures; /* its item of "queues" */
    TqMessage *last_run;      /* NULL if it has none, or none was asked for */
} QueueInfo;

typedef struct Queues {
    TqMessage *stats;
    QueueInfo *items; /* by name, then owner */
    size_t count;
} Queues;

/* Takes over the reply. */
Queues queues_of(TqMessage *stats);
void queues_free(Queues *queues);

/* Of a list entry, or of anything else that has "queue" with "uid" or "gid". NULL if it is absent.
 */
const TqMessage *queues_find(const Queues *queues, const TqMessage *entry);
const TqMessage *queues_find_owned(const Queues *queues, Span name, Owner owner);

/* The JSON members "queue", and "uid" or "gid" unless it is the caller's own. */
void queue_write_identity(FILE *out, const TqMessage *queue);

/* Jobs are due, the queue is not paused, and no worker is there. */
bool queue_lacks_worker(const TqMessage *queue);
bool queue_has_problem(const TqMessage *queue);
/* Part of a line, such as "paused, 2 failed". Nothing if all is well. */
void queue_write_problems(FILE *out, const TqMessage *queue);

/* Part of a line that says whether anything is wrong anywhere. */
void queues_write_health(FILE *out, const Queues *queues);
/* A table of up to `limit` queues: those with problems, and then the largest. Returns its lines. */
size_t queues_write_table(FILE *out, const Queues *queues, size_t limit);
