/* The listening socket, and who is let in. */
#pragma once

#include <sys/types.h>

#include "base/micros.h"
#include "daemon/host.h"
#include "daemon/watch.h"
#include "engine/outcome.h"

typedef struct Listener {
    Watch watch;
    const char *path; /* NULL if the socket is systemd's */
    ino_t inode;
    Micros paused_until; /* or NEVER */
    OverflowIds overflow;
} Listener;

/* Takes `inherited`, or if that is -1 listens on `path`. */
bool listener_open(Daemon *daemon, int inherited, const char *path);

/* Removes the socket's file if it is still the daemon's own. */
void listener_close(Listener *listener);

/* Call after each round of work. Returns when to be called at the latest, or NEVER. */
Micros listener_run(Daemon *daemon);

/* Tells those who wait on a listening socket that they won't be served. */
void listener_turn_all_away(int fd, const Refusal *refusal);
