#include "cluster/agent/local_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster/clock.h"
#include "cluster/postgres/store_child.h"

typedef struct Message {
    List link;
    int fd;
    size_t length;
    char bytes[];
} Message;

static void message_free(Message *message) {
    if (message->fd >= 0)
        close(message->fd);
    list_remove(&message->link);
    free(message);
}

/* False if the socket is full. After any other failure the message is lost, like its daemon. */
static bool message_send(Message *message, int socket) {
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){message->bytes, message->length},
                            .msg_iovlen = 1};
    if (message->fd >= 0) {
        header.msg_control = space;
        header.msg_controllen = sizeof space;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
        rights->cmsg_len = CMSG_LEN(sizeof(int));
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), &message->fd, sizeof(int));
    }
    return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0 || errno != EAGAIN;
}

static void send_unsent(LocalDaemon *daemon) {
    for (List *link = daemon->unsent.next; link != &daemon->unsent;) {
        Message *message = CONTAINER_OF(link, Message, link);
        link = link->next;
        if (!message_send(message, daemon->control.fd))
            return;
        message_free(message);
    }
}

void local_daemon_send(LocalDaemon *daemon, ControlKind kind, Span body, int fd) {
    Message *message = malloc(sizeof *message + 1 + body.length);
    if (!message) {
        if (fd >= 0)
            close(fd);
        return;
    }
    *message = (Message){.fd = fd, .length = 1 + body.length};
    message->bytes[0] = (char)kind;
    memcpy(message->bytes + 1, body.bytes, body.length);
    list_init(&message->link);
    list_append(&daemon->unsent, &message->link);
    send_unsent(daemon);
}

static void on_control(Source *source, uint32_t events) {
    LocalDaemon *daemon = CONTAINER_OF(source, LocalDaemon, control);
    char kind;
    if (events & EPOLLHUP)
        daemon->is_ready = false;
    else if ((events & EPOLLIN) && recv(source->fd, &kind, 1, MSG_DONTWAIT) == 1)
        daemon->is_ready = kind == CONTROL_READY && daemon->kill_at == NEVER;
    send_unsent(daemon);
}

/* Returns 0 or an errno value. */
static int spawn(char **arguments, int input, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = input < 0 ? 0 : posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error)
        error = posix_spawn(pid, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A mistake must show now, and not on the day when this host has to lead. */
static bool try_out(char **arguments, Problem *problem) {
    pid_t pid;
    int status = 0;
    int error = spawn(arguments, -1, &pid);
    if (error)
        return problem_set(problem, "can't run %s: %s", arguments[0], strerror(error));
    waitpid(pid, &status, 0);
    return status == 0 || problem_set(problem, "tqd refuses the limits that it was given");
}

bool local_daemon_init(LocalDaemon *daemon, Loop *loop, char **options, Problem *problem) {
    static char self[PATH_MAX], program[PATH_MAX + sizeof "/tqd"];
    *daemon = (LocalDaemon){.loop = loop, .control = {-1, on_control}, .kill_at = NEVER};
    list_init(&daemon->unsent);
    size_t count = 0;
    while (options[count])
        count++;
    daemon->arguments = calloc(count + 5, sizeof(char *));
    if (!daemon->arguments || !realpath("/proc/self/exe", self))
        return problem_set(problem, "can't find this program's folder: %m");
    snprintf(program, sizeof program, "%.*s/tqd", (int)(strrchr(self, '/') - self), self);
    char **end = mempcpy(daemon->arguments, (char *[]){program, "--leader", self}, 3 * sizeof *end);
    end = mempcpy(end, options, count * sizeof *end);
    *end = "--version";
    bool works = try_out(daemon->arguments, problem);
    *end = NULL;
    return works;
}

bool local_daemon_start(LocalDaemon *daemon, Token token, Span jitter_key, Problem *problem) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, token);
    int ends[2];
    if (setenv(TOKEN_VARIABLE, text, true) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return problem_set(problem, "can't start tqd: %m");
    daemon->control.fd = ends[0];
    int error = loop_add(daemon->loop, &daemon->control, EPOLLIN | EPOLLOUT | EPOLLET)
                    ? spawn(daemon->arguments, ends[1], &daemon->pid)
                    : errno;
    close(ends[1]);
    if (error) {
        loop_close(daemon->loop, &daemon->control);
        return problem_set(problem, "can't start tqd: %s", strerror(error));
    }
    local_daemon_send(daemon, CONTROL_KEY, jitter_key, -1);
    return true;
}

void local_daemon_stop(LocalDaemon *daemon, Micros patience) {
    if (!daemon->pid)
        return;
    /* One that is still loading has nothing to finish. */
    bool is_loading = !daemon->is_ready && daemon->kill_at == NEVER;
    kill(daemon->pid, patience && !is_loading ? SIGTERM : SIGKILL);
    daemon->kill_at = MIN(daemon->kill_at, clock_now() + patience);
    daemon->is_ready = false;
}

bool local_daemon_reap(LocalDaemon *daemon) {
    if (!daemon->pid)
        return false;
    if (daemon->kill_at <= clock_now())
        kill(daemon->pid, SIGKILL);
    if (waitpid(daemon->pid, NULL, WNOHANG) == 0)
        return false;
    loop_close(daemon->loop, &daemon->control);
    send_unsent(daemon); /* each fails now, and is freed */
    daemon->pid = 0;
    daemon->is_ready = false;
    daemon->kill_at = NEVER;
    return true;
}
