/* What to run for one delivery, and how. A job owns all that it points to. */
#pragma once

#include <sys/types.h>

#include "base/micros.h"
#include "base/problem.h"
#include "tqctl/output/message.h"
#include "tqctl/worker/strings.h"

/* The exit statuses that give up without a retry. */
typedef struct Statuses {
    bool has[256];
} Statuses;

/* Adds those of a list like "2,64-78". */
bool statuses_parse(const char *text, Statuses *statuses);

/* All zeros is a job that has this process's folder and umask, and no limit. */
typedef struct Job {
    Strings argv;
    Strings environment;
    char *folder;
    char *input;
    size_t input_length;
    bool has_umask;
    mode_t umask;
    Micros timeout;
    Statuses fails_on;

    char *line;         /* the command line, if the history and the log should have it */
    bool merges_output; /* its standard error is its standard output */
    bool unlogged;

    Strings mailer;    /* if it has any, the command that gets the output */
    char *mail_header; /* what that command gets first */
    bool mails_failures_only;
} Job;

void job_free(Job *job);

void job_set_input(Job *job, Span input);

/* Gives it this process's variables, but for those that `skips` (which may be NULL) accepts, and
 * the TQ_ variables that describe the delivery. */
void job_inherit_environment(Job *job, const TqMessage *event, bool (*skips)(const char *variable));

/* Starts it as the leader of a new process group, with these as its descriptors 0 to 2 and no
 * others. Returns its pid, or else 0 and a problem. */
pid_t job_spawn(const Job *job, const int fds[3], Problem *problem);
