/* A listening socket that hands each new connection to its owner. */
#pragma once

#include "cluster/link/loop.h"

typedef struct Acceptor {
    Source socket;
    void (*take)(struct Acceptor *acceptor, int fd);
    Loop *loop;
    bool is_paused;
} Acceptor;

bool acceptor_open(Acceptor *acceptor, Loop *loop, int fd, void (*take)(Acceptor *, int));

/* Call this now and then: after a failure, such as a lack of descriptors, it pauses until then. */
void acceptor_resume(Acceptor *acceptor);
