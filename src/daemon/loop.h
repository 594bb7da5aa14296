/*
 * The event loop: a round of turns, a commit, the chores, and then epoll.
 *
 * Handlers of descriptors only take note and put clients in line. All work, and all closing of
 * connections, happens in turns afterwards, so no handler can meet a freed watch.
 */
#pragma once

#include "daemon/alarm.h"
#include "daemon/daemon.h"
#include "daemon/leader.h"
#include "daemon/listener.h"
#include "daemon/memory.h"
#include "daemon/reserve.h"
#include "daemon/supervisor.h"

typedef struct Loop {
    Daemon daemon;
    Watch signals;
    Listener listener; /* unused in a leader */
    Leader leader;
    Alarms alarms;
    Trimmer trimmer;
    Reserve reserve;
    Supervisor supervisor;
    Micros yield_due;
    bool stopping;
} Loop;

/* Blocks the signals that loop_run deals with. */
bool loop_watch_signals(Loop *loop);

/* Serves until it is told to stop. False on a failure, which it has logged. */
bool loop_run(Loop *loop);
