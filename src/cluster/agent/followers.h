/* The links that other hosts have opened to this one. Their clients go to the local daemon. */
#pragma once

#include "cluster/agent/acceptor.h"
#include "cluster/agent/local_daemon.h"
#include "cluster/link/link.h"

typedef struct Followers {
    Acceptor acceptor;
    LinkSetup setup;
    LocalDaemon *daemon;
    bool has_key;   /* until then, every connection is closed at once */
    List strangers; /* that have not proved the key yet, oldest first */
    size_t stranger_count;
    List waiting; /* for the daemon to be ready */
    List served;
    AddressText successor; /* empty, or the new leader that a follower has named */
} Followers;

/* Fills in the setup's `receive` and `owner`. */
bool followers_open(Followers *followers, LinkSetup setup, int listener, LocalDaemon *daemon);

/* Call this after each round of the loop. */
void followers_run(Followers *followers, Micros now);

/* Closes the links of the hosts whose clients the daemon served. */
void followers_dismiss(Followers *followers);
