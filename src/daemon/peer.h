/* Who is at the other end of a Unix socket, as the kernel recorded it at the connect. */
#pragma once

#include "base/problem.h"
#include "daemon/host.h"

typedef struct Peer {
    uid_t uid;
    gid_t *groups; /* the primary one too; the caller frees them */
    size_t group_count;
} Peer;

/* On failure errno is ENOMEM, or else the peer must not be served. */
bool peer_identify(int fd, OverflowIds overflow, Peer *peer, Problem *problem);
