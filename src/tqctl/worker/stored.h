/*
 * Stored commands: the payloads of the queue "commands". `run` and `crontab` write them, and
 * `runner` carries them out. tqctl-run(1) describes their fields.
 *
 * A timer's payload is gone once the timer is, and the history holds none. So the runner puts the
 * command line at the start of each run's result, as "$ line\n".
 */
#pragma once

#include <stdio.h>

#include "tqctl/output/message.h"

#define STORED_QUEUE "commands"
#define STORED_RESULT_MARK "$ "

/* The payload of a list entry or an event, or NULL if it is no stored command. The caller frees
 * it with tq_message_free(). */
TqMessage *stored_command_read(const TqMessage *entry);

/* As a shell would take it. The caller frees it. */
char *stored_command_line(const TqMessage *command);

/* Writes the command line of a list entry for a terminal, or returns false if it has none. */
bool stored_command_write(FILE *out, const TqMessage *entry);

/* For a run in the history of STORED_QUEUE: returns its command line, which is empty if the result
 * has none, and sets `*output` to the rest of the result. */
Span stored_run_split(const TqMessage *run, Span *output);
