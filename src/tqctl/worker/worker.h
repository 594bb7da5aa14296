/* What `work` and `runner` share: a consumer whose deliveries become jobs, each of them logged. */
#pragma once

#include "tqctl/worker/supervisor.h"

extern const Option timeout_option, kill_after_option, fail_on_option;

/* --timeout, which must be above 0, or else 0. */
Micros option_timeout(const Arguments *arguments);
/* All that was given with --fail-on. */
Statuses option_fail_on(const Arguments *arguments);

typedef struct WorkerOptions {
    const char *queue;
    int64_t jobs;
    Micros lease; /* 0 is no limit */
    /* As in SupervisorOptions and ConsumerOptions. */
    Verdict (*prepare)(const Arguments *arguments, const TqMessage *event, Job *job,
                       Problem *problem);
    void (*on_first_connection)(TqClient *client);
} WorkerOptions;

Status worker_run(const Arguments *arguments, const WorkerOptions *options);
