#include "store/sqlite/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A killed daemon keeps its lock until the kernel has freed its memory. */
#define DYING_DAEMON_PATIENCE SECOND
#define LOCK_RETRY (2 * MILLISECOND)

bool lock_within(int fd, Micros patience) {
    for (; flock(fd, LOCK_EX | LOCK_NB) < 0; patience -= LOCK_RETRY) {
        if (errno != EWOULDBLOCK || patience <= 0)
            return false;
        usleep(LOCK_RETRY);
    }
    return true;
}

bool folder_sync(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool synced = fsync(fd) == 0;
    close(fd);
    return synced;
}

static bool make_one(const char *path, size_t length) {
    char part[PATH_MAX];
    if (snprintf(part, sizeof part, "%.*s", (int)length, path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    if (mkdir(part, 0700) < 0)
        return errno == EEXIST;
    /* A parent that we may write to but not read cannot be synced. */
    return folder_sync(dirname(part)) || errno == EACCES;
}

static bool make_with_parents(const char *path) {
    for (size_t end = 1; path[end - 1]; end++)
        if ((path[end] == '/' || !path[end]) && !make_one(path, end))
            return false;
    return true;
}

/* A folder that is shared by design, such as /tmp, or is another's keeps its mode. */
static bool make_private(int fd) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    bool ours = status.st_uid == geteuid() && !(status.st_mode & S_ISVTX);
    return !ours || !(status.st_mode & 077) || fchmod(fd, 0700) == 0;
}

int folder_claim(const char *path, char *absolute, Problem *problem) {
    int fd = make_with_parents(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd >= 0 && realpath(path, absolute) && make_private(fd) &&
        lock_within(fd, DYING_DAEMON_PATIENCE))
        return fd;
    if (errno == EWOULDBLOCK)
        problem_set(problem,
                    "the state folder %s is locked: it is in use by another tqd; stop that one, or "
                    "choose another folder with --state-dir",
                    path);
    else
        problem_set(problem, "cannot use the state folder %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}
