#include "daemon/peer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#define USUAL_GROUP_COUNT 64

/* The primary group and the supplementary ones, as they were at the connect. */
static gid_t *peer_groups(int fd, gid_t primary, size_t *count) {
    for (socklen_t size = USUAL_GROUP_COUNT * sizeof(gid_t);;) {
        gid_t *groups = malloc(size + sizeof(gid_t));
        if (groups && getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups + 1, &size) == 0) {
            groups[0] = primary;
            *count = 1 + size / sizeof(gid_t);
            return groups;
        }
        bool needs_more = groups && errno == ERANGE;
        free(groups);
        if (!needs_more)
            return NULL;
    }
}

/* Members of different unmapped groups must not share one queue. Returns how many are left. */
static size_t drop_group(gid_t *groups, size_t count, gid_t unwanted) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (groups[i] != unwanted)
            groups[kept++] = groups[i];
    return kept;
}

bool peer_identify(int fd, OverflowIds overflow, Peer *peer, Problem *problem) {
    struct ucred credentials;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials}) < 0)
        return problem_set(problem, "the daemon can't tell who you are");
    if (credentials.uid == overflow.uid) {
        errno = EPERM;
        return problem_set(
            problem,
            "the daemon runs in a user namespace, where uid %u stands for every user "
            "that it doesn't map; connect as another, mapped user",
            credentials.uid);
    }
    *peer = (Peer){.uid = credentials.uid};
    peer->groups = peer_groups(fd, credentials.gid, &peer->group_count);
    if (!peer->groups)
        return problem_set(problem, "the daemon is out of memory");
    peer->group_count = drop_group(peer->groups, peer->group_count, overflow.gid);
    return true;
}
