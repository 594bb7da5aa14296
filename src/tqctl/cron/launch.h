/* From a stored command to the job that carries it out. */
#pragma once

#include "tqctl/worker/supervisor.h"

/* Whether this "NAME=value" is one that `run` always stores: PATH, the locale or the zone. */
bool is_stored_variable(const char *variable);

/* The `prepare` of SupervisorOptions, for the runner. */
Verdict launch_prepare(const Arguments *arguments, const TqMessage *event, Job *job,
                       Problem *problem);
