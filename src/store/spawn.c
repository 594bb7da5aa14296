#include "store/spawn.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/wire.h"

/* Returns 0 or an errno value. */
static int spawn(const char *program, char **arguments, int child_end, pid_t *pid) {
    /* Signals sent to the whole group are the daemon's business. With SIGXFSZ blocked, a write past
     * the limit fails like one to a full disk. */
    static const int blocked[] = {SIGTERM, SIGINT, SIGHUP, SIGXFSZ};
    sigset_t mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < sizeof blocked / sizeof *blocked; i++)
        sigaddset(&mask, blocked[i]);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, child_end, CHILD_SOCKET);
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&actions, CHILD_SOCKET + 1);
    if (!error)
        error = posix_spawn(pid, program, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int child_spawn(const char *program, const char *place, const char *start, pid_t *pid) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    char *arguments[] = {"tqd-store", CHILD_OPTION, (char *)place, (char *)start, NULL};
    int error = spawn(program, arguments, ends[1], pid);
    close(ends[1]);
    if (!error)
        return ends[0];
    close(ends[0]);
    errno = error;
    return -1;
}
