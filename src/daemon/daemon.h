/* What the parts of the running daemon share: one epoll set, the engine and its time, the store. */
#pragma once

#include "daemon/commit_delay.h"
#include "daemon/watch.h"
#include "protocol/session.h"
#include "store/store.h"

/* What a cluster's leader adds to the store's work. */
typedef struct StoreHooks {
    const char *program; /* the store's child */
    /* True if the record from the store is its own, and not the engine's. */
    bool (*take_record)(struct StoreHooks *hooks, const Change *change);
    /* Returns the batch to commit in place of `changes`. */
    Span (*begin_commit)(struct StoreHooks *hooks, Daemon *daemon, Span changes);
    void (*end_commit)(struct StoreHooks *hooks, Daemon *daemon);
} StoreHooks;

struct Daemon {
    int epoll;
    Engine *engine;
    Protocol protocol;
    Store *store;
    StoreHooks *store_hooks; /* NULL for the embedded store */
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
