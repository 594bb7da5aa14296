#include "cluster/agent/lobby.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json_write.h"
#include "cluster/clock.h"

#define PATIENCE (30 * SECOND)

/* The leader applies the real limit. This one keeps a user from using up the agent's descriptors.
 */
#define MOST_WAITING_PER_USER 16384

typedef struct Waiter {
    int fd;
    Identity identity;
    Micros deadline;
    List link;
} Waiter;

static void turn_away(int fd, const char *code, const Problem *problem) {
    Buffer line = {0};
    buffer_append(&line, SPAN("{\"ok\":false,\"error\":"));
    json_write_string(&line, span_of(code));
    buffer_append(&line, SPAN(",\"message\":"));
    json_write_string(&line, span_of(problem->text));
    buffer_append(&line, SPAN("}\n"));
    if (!line.failed)
        send(fd, buffer_span(&line).bytes, buffer_length(&line), MSG_NOSIGNAL);
    buffer_free(&line);
    close(fd);
}

static void waiter_free(Waiter *waiter) {
    list_remove(&waiter->link);
    identity_free(&waiter->identity);
    free(waiter);
}

static size_t count_waiting(Lobby *lobby, uid_t uid) {
    size_t count = 0;
    LIST_FOR_EACH (link, &lobby->waiting)
        count += CONTAINER_OF(link, Waiter, link)->identity.uid == uid;
    return count;
}

/* Returns the code of the refusal, or NULL. */
static const char *identify(Lobby *lobby, Waiter *waiter, Problem *problem) {
    Peer peer;
    if (!peer_identify(waiter->fd, lobby->overflow, &peer, problem))
        return "forbidden";
    bool has_name = identity_init(&waiter->identity, &lobby->directory, &peer);
    free(peer.groups);
    if (waiter->identity.aliases.failed ||
        count_waiting(lobby, peer.uid) >= MOST_WAITING_PER_USER) {
        problem_set(problem, "too many connections are waiting for the cluster's leader");
        return "quota_exceeded";
    }
    problem_set(problem, "the cluster knows users by name, and uid %u has none on this host",
                peer.uid);
    return has_name ? NULL : "forbidden";
}

static void on_client(Acceptor *acceptor, int fd) {
    Lobby *lobby = CONTAINER_OF(acceptor, Lobby, acceptor);
    Waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) {
        close(fd);
        return;
    }
    *waiter = (Waiter){.fd = fd, .deadline = clock_now() + PATIENCE};
    list_init(&waiter->link);
    Problem problem;
    const char *code = identify(lobby, waiter, &problem);
    if (code) {
        turn_away(fd, code, &problem);
        waiter_free(waiter);
    } else {
        list_append(&lobby->waiting, &waiter->link);
    }
}

bool lobby_open(Lobby *lobby, Loop *loop, int listener) {
    directory_init(&lobby->directory);
    list_init(&lobby->waiting);
    lobby->overflow = host_overflow_ids();
    return acceptor_open(&lobby->acceptor, loop, listener, on_client);
}

void lobby_release(Lobby *lobby, LobbyExit *take, void *context) {
    Buffer identity = {0};
    for (List *link = lobby->waiting.next; link != &lobby->waiting;) {
        Waiter *waiter = CONTAINER_OF(link, Waiter, link);
        link = link->next;
        buffer_truncate(&identity, 0);
        if (identity_write(&waiter->identity, &lobby->directory, lobby->zone, &identity)) {
            take(context, waiter->fd, buffer_span(&identity));
            waiter_free(waiter);
        }
    }
    buffer_free(&identity);
}

void lobby_expire(Lobby *lobby, Micros now, const char *cause) {
    for (List *link = lobby->waiting.next; link != &lobby->waiting;) {
        Waiter *waiter = CONTAINER_OF(link, Waiter, link);
        link = link->next;
        if (waiter->deadline > now)
            return;
        Problem problem;
        problem_set(&problem, "the cluster can't be reached: %s", cause);
        turn_away(waiter->fd, "storage_failed", &problem);
        waiter_free(waiter);
    }
}
