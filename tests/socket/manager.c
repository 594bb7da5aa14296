#include "socket/manager.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int bound_socket(int type, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    REQUIRE(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && chmod(path, 0666) == 0,
            "cannot bind %s: %m", path);
    return fd;
}

/* Runs in the daemon's process. The descriptors go by way of high numbers, so none is overwritten.
 */
static void pass_descriptors(void *context) {
    const Manager *manager = context;
    int parked[LENGTH_OF(manager->store) + 1] = {fcntl(manager->listener, F_DUPFD_CLOEXEC, 100)};
    const char *names = "tqd.socket";
    for (int i = 0; i < manager->stored; i++) {
        parked[i + 1] = fcntl(manager->store[i].fd, F_DUPFD_CLOEXEC, 100);
        names = text_format("%s:%s", names, manager->store[i].name);
    }
    for (int i = 0; i <= manager->stored; i++)
        dup2(parked[i], 3 + i);
    setenv("LISTEN_PID", text_format("%d", getpid()), 1);
    setenv("LISTEN_FDS", text_format("%d", manager->stored + 1), 1);
    setenv("LISTEN_FDNAMES", names, 1);
}

Manager *manager_new(const char *variable) {
    Manager *manager = suite_alloc(sizeof *manager);
    const char *notify_path = temp_path("notify");
    manager->tqd = tqd_new(.env = STRINGS(text_format("NOTIFY_SOCKET=%s", notify_path), variable),
                           .prepare = pass_descriptors, .context = manager);
    manager->notifications = bound_socket(SOCK_DGRAM | SOCK_NONBLOCK, notify_path);
    manager->listener = bound_socket(SOCK_STREAM, manager->tqd->socket);
    REQUIRE(listen(manager->listener, SOMAXCONN) == 0, "listen: %m");
    return manager;
}

int manager_stored(const Manager *manager, const char *name) {
    for (int i = 0; i < manager->stored; i++)
        if (strcmp(manager->store[i].name, name) == 0)
            return manager->store[i].fd;
    return -1;
}

void manager_drop(Manager *manager, const char *name) {
    for (int i = manager->stored - 1; i >= 0; i--)
        if (strcmp(manager->store[i].name, name) == 0) {
            close(manager->store[i].fd);
            manager->store[i] = manager->store[--manager->stored];
        }
}

static void obey(Manager *manager, const char *text, int fd) {
    const char *label = strstr(text, "FDNAME="),
               *start = label ? label + strlen("FDNAME=") : "stored";
    const char *name = text_format("%.*s", (int)strcspn(start, "\n"), start);
    manager->heard = text_format("%s%s\n", manager->heard, text);
    if (strstr(text, "FDSTOREREMOVE=1"))
        manager_drop(manager, name);
    if (fd >= 0 && strstr(text, "FDSTORE=1")) {
        REQUIRE(strstr(text, "FDPOLL=0"), "a hang-up would remove %s from the store", name);
        REQUIRE(manager->stored < LENGTH_OF(manager->store), "the descriptor store overflows");
        manager->store[manager->stored++] = (StoredDescriptor){fd, name};
    } else if (fd >= 0) {
        close(fd); /* which answers a barrier */
    }
}

static bool receive(Manager *manager) {
    char text[4096] = {0};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text - 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(manager->notifications, &message, MSG_CMSG_CLOEXEC) < 0)
        return false;
    int fd = -1;
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header)
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    obey(manager, text, fd);
    return true;
}

bool manager_has_heard(Manager *manager, const char *text) {
    while (receive(manager))
        continue;
    return strstr(manager->heard, text);
}

void manager_start(Manager *manager) {
    manager->heard = "";
    Process *process = tqd_launch(manager->tqd);
    AWAIT(manager_has_heard(manager, "READY=1") || process_has_ended(process));
    REQUIRE(!process->ended, "tqd ended at its start: %s", process->err);
}

void manager_stop(Manager *manager) {
    Process *process = manager->tqd->process;
    kill(process->pid, SIGTERM);
    for (int64_t start = elapsed_us(); !process_has_ended(process); receive(manager))
        suite_await_step(start, "tqd has stopped");
    tqd_stop(manager->tqd);
    ck_assert(manager_has_heard(manager, "STOPPING=1"));
}

void manager_restart(Manager *manager) {
    manager_stop(manager);
    manager_start(manager);
}
