/* What the tests of workers share. They use the queue "q". */
#pragma once

#include "tqctl/shell.h"

#define STATES "tqctl list q --json | jq -r '\"\\(.state):\\(.attempts // 0)\"' | sort | xargs"
/* A job that notes its start, and ends when the test makes the file "go". */
#define HELD_JOB                                                                                   \
    " -- sh -c 'echo $TQ_NAME >> started;"                                                         \
    " until [ -e go ] || [ ! -e started ]; do sleep 0.01; done; echo $TQ_NAME >> finished'"
/* Every process that `flock lock ...` starts holds the lock, so it is free when all have ended. */
#define LOCK_STATE "flock -n lock echo free || echo held"

static inline void schedule_now(const char *arguments) {
    test_daemon();
    shell(text_format("tqctl schedule q --after 0 %s", arguments));
}
