/* Starts the command of `tqctl work` for one delivery. */
#pragma once

#include <sys/types.h>

#include "tqctl/common/daemon.h"

/* Fails unless the program is there to be run, by its path or in $PATH. */
void job_check_program(const char *program);

/* Returns the new process, which leads a process group of its own, or else a negative errno. */
pid_t job_start(char **command, const TqMessage *event);
