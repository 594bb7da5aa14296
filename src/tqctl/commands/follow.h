/*
 * The loop of watch and take: it prints a queue's events, reconnects, and ends on a signal.
 *
 * Standard output is written only when it has room, and no more at once than a pipe takes without
 * blocking. So a reader that has stalled holds up neither signals nor the extension of leases.
 */
#pragma once

#include "base/buffer.h"
#include "base/micros.h"
#include "tqctl/common/daemon.h"

typedef struct Follower Follower;

/* All but the first may be NULL. */
typedef struct FollowerHooks {
    void (*on_connect)(Follower *follower); /* asks for the events */
    /* These lines have left the process. */
    void (*on_printed)(Follower *follower, const int64_t *receipts, size_t count);
    /* Called each `period`, while lines wait to be printed. */
    void (*on_waiting)(Follower *follower, const int64_t *receipts, size_t count);
} FollowerHooks;

struct Follower {
    const Arguments *arguments;
    const FollowerHooks *hooks;
    void *context;
    Micros period; /* 0 for never */

    TqClient *client; /* NULL between connections */
    int64_t to_print; /* what is left of --count */
    Buffer output;
    Buffer receipts; /* an int64_t for each line of the output: 0 if it has none, or no longer */
};

/* Runs until --count lines are printed, the output fails, or SIGTERM, SIGINT or SIGHUP. The daemon
 * then takes back the deliveries that are still held, and counts no attempt for them. */
Status follower_run(Follower *follower);
