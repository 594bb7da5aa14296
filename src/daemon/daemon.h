/*
 * The running daemon: one thread, one epoll set.
 *
 * Handlers of descriptors only take note and put scopes in line. All work, and all closing of
 * connections, happens in turns afterwards, so no handler can meet a freed watch.
 */
#pragma once

#include <sys/epoll.h>

#include "daemon/alarm.h"
#include "daemon/commit_delay.h"
#include "daemon/listener.h"
#include "daemon/memory.h"
#include "daemon/reserve.h"
#include "daemon/supervisor.h"
#include "daemon/watch.h"
#include "protocol/session.h"
#include "store/store.h"

struct Daemon {
    int epoll;
    Engine *engine;
    Protocol protocol;
    Store *store;
    StoreHealth store_health;
    Watch store_watch;
    Watch signals;
    Listener listener;
    Alarms alarms;
    CommitDelay commit_delay;
    List unread; /* see unread.h */
    Trimmer trimmer;
    Reserve reserve;
    Supervisor supervisor;
    Micros yield_due;
    bool stopping;
};

/* Reads the clocks, and tells the engine. */
void daemon_advance(Daemon *daemon);

static inline Micros daemon_elapsed(const Daemon *daemon) {
    return engine_now(daemon->engine)->on[ELAPSED];
}

/* Blocks the signals that daemon_run deals with. */
bool daemon_watch_signals(Daemon *daemon);

/* Serves until it is told to stop. False on a failure, which it has logged. */
bool daemon_run(Daemon *daemon);
