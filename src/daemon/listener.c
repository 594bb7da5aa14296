#include "daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/connection.h"
#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/peer.h"

#define ACCEPTS_PER_ROUND 16
#define ACCEPT_PAUSE (100 * MILLISECOND)

/* The highest descriptors are kept for the daemon itself, and those just below them for root. */
#define OWN_DESCRIPTORS 8
#define ROOT_DESCRIPTORS 8

/* Admission */

void listener_turn_away(int fd, const Refusal *refusal) {
    Buffer line = {0};
    output_refusal(&line, refusal, SPAN(""));
    if (!line.failed)
        send(fd, buffer_span(&line).bytes, buffer_length(&line), MSG_NOSIGNAL);
    buffer_free(&line);
    close(fd);
}

/* The kernel hands out the lowest free number, so a high one means that few are left. */
static bool check_descriptors(int fd, uid_t uid, Refusal *refusal) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (rlim_t)fd + OWN_DESCRIPTORS + (uid == 0 ? 0 : ROOT_DESCRIPTORS) < limit.rlim_cur ||
           REFUSE(refusal, QUOTA_EXCEEDED,
                  "the daemon has no descriptors left for more connections; try again later");
}

bool listener_admit(Daemon *daemon, int fd, const Credentials *credentials, Refusal *refusal) {
    if (!check_descriptors(fd, credentials->uid, refusal) ||
        !client_check_admission(daemon->engine, credentials->uid, refusal))
        return false;
    Session *session = session_open(&daemon->protocol, credentials);
    if (session && connection_attach(daemon, session, fd))
        return true;
    if (session)
        session_close(session);
    return refuse_for_memory(refusal);
}

static bool admit(const Listener *listener, Daemon *daemon, int fd, Refusal *refusal) {
    Peer peer = {0};
    if (!peer_identify(fd, listener->overflow, &peer, &refusal->problem)) {
        refusal->code = errno == ENOMEM ? QUOTA_EXCEEDED : FORBIDDEN;
        return false;
    }
    bool is_admitted = listener_admit(
        daemon, fd,
        &(Credentials){.uid = peer.uid, .groups = peer.groups, .group_count = peer.group_count},
        refusal);
    free(peer.groups);
    return is_admitted;
}

static int accept_one(int fd) {
    return accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

/* The socket stays readable while accepting fails, so it is left alone for a moment. */
static void pause_accepting(Listener *listener, Daemon *daemon) {
    log_message(LOG_WARNING, "can't accept a connection: %m");
    listener->paused_until = daemon_elapsed(daemon) + ACCEPT_PAUSE;
    watch_control(daemon, EPOLL_CTL_MOD, &listener->watch, 0);
}

static void on_connections(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)events;
    Listener *listener = CONTAINER_OF(watch, Listener, watch);
    for (int i = 0; i < ACCEPTS_PER_ROUND; i++) {
        int fd = accept_one(listener->watch.fd);
        if (fd < 0) {
            if (errno != EAGAIN && errno != ECONNABORTED)
                pause_accepting(listener, daemon);
            return;
        }
        Refusal refusal;
        if (!admit(listener, daemon, fd, &refusal)) {
            log_message(LOG_WARNING, "refused a connection: %s", refusal.problem.text);
            listener_turn_away(fd, &refusal);
        }
    }
}

Micros listener_run(Listener *listener, Daemon *daemon) {
    if (listener->paused_until <= daemon_elapsed(daemon)) {
        listener->paused_until = NEVER;
        watch_control(daemon, EPOLL_CTL_MOD, &listener->watch, EPOLLIN);
    }
    return listener->paused_until;
}

void listener_turn_all_away(int fd, const Refusal *refusal) {
    fcntl(fd, F_SETFL, O_NONBLOCK);
    for (int client, count = 0; count < SOMAXCONN && (client = accept_one(fd)) >= 0; count++)
        listener_turn_away(client, refusal);
}

/* The socket */

bool listener_open(Listener *listener, Daemon *daemon, int inherited, const char *path) {
    *listener = (Listener){.watch = {inherited, on_connections},
                           .paused_until = NEVER,
                           .overflow = host_overflow_ids()};
    if (inherited >= 0)
        fcntl(inherited, F_SETFL, O_NONBLOCK);
    else if ((listener->watch.fd = socket_file_listen(&listener->file, path)) < 0)
        return false;
    return watch_control(daemon, EPOLL_CTL_ADD, &listener->watch, EPOLLIN) ||
           LOG_FAILURE("can't watch the socket: %m");
}

void listener_close(Listener *listener) {
    socket_file_remove(&listener->file);
}
