/*
 * Carries the connections over a restart, through systemd's descriptor store.
 *
 * Two descriptors are stored: "state", a memfd with the handover, and "connections", a socket in
 * which the clients' descriptors lie in flight. So the store's size limit can't drop some of them,
 * and receiving them uses them up: after a crash nothing is left to keep a client waiting, or to be
 * taken up a second time.
 */
#pragma once

#include "daemon/daemon.h"
#include "protocol/handover.h"

typedef struct Inheritance {
    int listener; /* each -1 if there is none */
    int state;
    int carrier;
    Buffer connections;            /* ints */
    char seal[HANDOVER_SEAL_SIZE]; /* of the state that the connections belong to */
    bool has_seal;
} Inheritance;

/* Takes what systemd has passed, and has it forget what it stored. */
void restart_inherit(Inheritance *inheritance);

/* After the store's load: goes on with the inherited connections, or closes them all. */
bool restart_resume(Daemon *daemon, Inheritance *inheritance);

/* After storage_finish. */
void restart_hand_over(Daemon *daemon);
