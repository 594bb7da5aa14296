/* The tqd that this host runs while it holds the lease, and the control socket to it. */
#pragma once

#include <sys/types.h>

#include "base/list.h"
#include "base/problem.h"
#include "base/span.h"
#include "cluster/lease.h"
#include "cluster/link/loop.h"

typedef struct LocalDaemon {
    Loop *loop;
    char **arguments;
    pid_t pid; /* 0 if there is none */
    Source control;
    bool is_ready;  /* it takes clients */
    Micros kill_at; /* or NEVER */
    List unsent;    /* messages that found the socket full */
} LocalDaemon;

/* Finds tqd beside this program, and has it check `options`, which end with NULL. */
bool local_daemon_init(LocalDaemon *daemon, Loop *loop, char **options, Problem *problem);

bool local_daemon_start(LocalDaemon *daemon, Token token, Span jitter_key, Problem *problem);

/* `fd` is -1, or a descriptor to send along, which it takes. */
void local_daemon_send(LocalDaemon *daemon, ControlKind kind, Span body, int fd);

/* Asks it to stop, and kills it if it still runs after `patience`. */
void local_daemon_stop(LocalDaemon *daemon, Micros patience);

/* True, once, when it has exited. */
bool local_daemon_reap(LocalDaemon *daemon);
