#include "daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/connection.h"
#include "daemon/daemon.h"
#include "daemon/log.h"

#define ACCEPTS_PER_ROUND 16
#define ACCEPT_PAUSE (100 * MILLISECOND)
#define USUAL_GROUP_COUNT 64

/* The highest descriptors are kept for the daemon itself, and those just below them for root. */
#define OWN_DESCRIPTORS 8
#define ROOT_DESCRIPTORS 8

/* Admission */

static void turn_away(int fd, const Refusal *refusal) {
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

static bool admit(Daemon *daemon, int fd, Refusal *refusal) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return REFUSE(refusal, FORBIDDEN, "the daemon can't tell who you are");
    if (peer.uid == daemon->listener.overflow.uid)
        return REFUSE(refusal, FORBIDDEN,
                      "the daemon runs in a user namespace, where uid %u stands for every user "
                      "that it doesn't map; connect as another, mapped user",
                      peer.uid);
    if (!check_descriptors(fd, peer.uid, refusal) ||
        !client_check_admission(&daemon->engine, peer.uid, refusal))
        return false;
    size_t group_count = 0;
    gid_t *groups = peer_groups(fd, peer.gid, &group_count);
    group_count = drop_group(groups, group_count, daemon->listener.overflow.gid);
    Session *session =
        groups ? session_open(&daemon->protocol, &(Credentials){peer.uid, groups, group_count}, 0)
               : NULL;
    free(groups);
    if (session && connection_attach(daemon, session, fd))
        return true;
    if (session)
        session_close(session);
    return refuse_for_memory(refusal);
}

static int accept_one(int fd) {
    return accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

/* The socket stays readable while accepting fails, so it is left alone for a moment. */
static void pause_accepting(Daemon *daemon) {
    log_message(LOG_WARNING, "can't accept a connection: %m");
    daemon->listener.paused_until = daemon_elapsed(daemon) + ACCEPT_PAUSE;
    watch_control(daemon, EPOLL_CTL_MOD, &daemon->listener.watch, 0);
}

static void on_connections(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)watch, (void)events;
    for (int i = 0; i < ACCEPTS_PER_ROUND; i++) {
        int fd = accept_one(daemon->listener.watch.fd);
        if (fd < 0) {
            if (errno != EAGAIN && errno != ECONNABORTED)
                pause_accepting(daemon);
            return;
        }
        Refusal refusal;
        if (!admit(daemon, fd, &refusal)) {
            log_message(LOG_WARNING, "refused a connection: %s", refusal.problem.text);
            turn_away(fd, &refusal);
        }
    }
}

Micros listener_run(Daemon *daemon) {
    Listener *listener = &daemon->listener;
    if (listener->paused_until <= daemon_elapsed(daemon)) {
        listener->paused_until = NEVER;
        watch_control(daemon, EPOLL_CTL_MOD, &listener->watch, EPOLLIN);
    }
    return listener->paused_until;
}

void listener_turn_all_away(int fd, const Refusal *refusal) {
    fcntl(fd, F_SETFL, O_NONBLOCK);
    for (int client, count = 0; count < SOMAXCONN && (client = accept_one(fd)) >= 0; count++)
        turn_away(client, refusal);
}

/* The socket */

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool remove_if_stale(const struct sockaddr_un *address) {
    const char *path = address->sun_path;
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return LOG_FAILURE("%s exists and is not a socket; choose another path with --socket",
                           path);
    int probe = new_socket();
    bool is_stale = connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 &&
                    errno == ECONNREFUSED;
    close(probe);
    if (!is_stale)
        return LOG_FAILURE("%s is in use: another daemon is already listening there", path);
    return unlink(path) == 0 || LOG_FAILURE("can't remove the stale socket %s: %m", path);
}

/* The socket gets its name only once it listens, so whoever sees the file can connect. */
static bool listen_on(Listener *listener, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct sockaddr_un draft = address;
    int longest = sizeof address.sun_path - 1;
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) > longest)
        return LOG_FAILURE("the socket's path is too long: it may have %d bytes", longest);
    snprintf(draft.sun_path, sizeof draft.sun_path, "%.*s~", longest - 1, path);
    if (!remove_if_stale(&address) || !remove_if_stale(&draft))
        return false;
    int fd = listener->watch.fd = new_socket();
    mode_t mask = umask(0111);
    bool is_bound = bind(fd, (const struct sockaddr *)&draft, sizeof draft) == 0;
    umask(mask);
    struct stat status;
    if (is_bound && listen(fd, INT32_MAX) == 0 && lstat(draft.sun_path, &status) == 0 &&
        link(draft.sun_path, path) == 0) {
        listener->path = path;
        listener->inode = status.st_ino;
    } else {
        log_message(LOG_ERR, "can't listen on %s: %m; choose another path with --socket", path);
    }
    if (is_bound)
        unlink(draft.sun_path);
    return listener->path != NULL;
}

bool listener_open(Daemon *daemon, int inherited, const char *path) {
    Listener *listener = &daemon->listener;
    *listener = (Listener){.watch = {inherited, on_connections},
                           .paused_until = NEVER,
                           .overflow = host_overflow_ids()};
    if (inherited >= 0)
        fcntl(inherited, F_SETFL, O_NONBLOCK);
    else if (!listen_on(listener, path))
        return false;
    return watch_control(daemon, EPOLL_CTL_ADD, &listener->watch, EPOLLIN) ||
           LOG_FAILURE("can't watch the socket: %m");
}

void listener_close(Listener *listener) {
    struct stat status;
    if (listener->path && lstat(listener->path, &status) == 0 && status.st_ino == listener->inode)
        unlink(listener->path);
    listener->path = NULL;
}
