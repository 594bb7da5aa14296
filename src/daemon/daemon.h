/* What the parts of the running daemon share: one epoll set, the engine and its time, the store. */
#pragma once

#include "daemon/commit_delay.h"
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
    CommitDelay commit_delay;
    List unread; /* see unread.h */
};

/* `operation` is one of epoll_ctl's. */
bool watch_control(const Daemon *daemon, int operation, Watch *watch, uint32_t events);

ClockReading clocks_read(void);

/* Reads the clocks, and tells the engine. */
void daemon_advance(Daemon *daemon);

static inline Micros daemon_elapsed(const Daemon *daemon) {
    return engine_now(daemon->engine)->on[ELAPSED];
}
