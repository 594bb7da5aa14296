/* The worker's side of its supervisors: it forks them as they are needed, and keeps some idle. */
#pragma once

#include "tqctl/worker/supervisor.h"

typedef struct Pool Pool;
typedef struct Slot Slot; /* one supervisor */

Pool *pool_new(const SupervisorOptions *options);
/* With no job running. Ends what jobs have left in the background, and waits for that. */
void pool_free(Pool *pool);

/* Starts the job of an event. The slot is the caller's until the report that names `task`. NULL
 * comes with errno. */
Slot *pool_start(Pool *pool, Span event_json, void *task);

/* Ends its job, gently and then by force. */
void slot_stop(Slot *slot);
void pool_stop_all(Pool *pool);

/* Readable when pool_next_report() has work to do. */
int pool_fd(const Pool *pool);
/* Returns the task of a job that has ended, with its report, or NULL for none just now. */
void *pool_next_report(Pool *pool, Report *report);
