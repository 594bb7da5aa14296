/* The listening socket, and who is let in. */
#pragma once

#include "base/micros.h"
#include "daemon/host.h"
#include "daemon/socket_file.h"
#include "daemon/watch.h"
#include "engine/client.h"

typedef struct Listener {
    Watch watch;
    SocketFile file;     /* unused if the socket is systemd's */
    Micros paused_until; /* or NEVER */
    OverflowIds overflow;
} Listener;

/* Takes `inherited`, or if that is -1 listens on `path`. */
bool listener_open(Listener *listener, Daemon *daemon, int inherited, const char *path);

/* Removes the socket's file if it is still the daemon's own. */
void listener_close(Listener *listener);

/* Call after each round of work. Returns when to be called at the latest, or NEVER. */
Micros listener_run(Listener *listener, Daemon *daemon);

/* Serves a connection, if the limits allow it. It then takes the descriptor. */
bool listener_admit(Daemon *daemon, int fd, const Credentials *credentials, Refusal *refusal);

/* Sends the refusal, and closes the descriptor. */
void listener_turn_away(int fd, const Refusal *refusal);

/* Tells those who wait on a listening socket that they won't be served. */
void listener_turn_all_away(int fd, const Refusal *refusal);
