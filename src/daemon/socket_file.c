#include "daemon/socket_file.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/log.h"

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
static bool listen_on(SocketFile *file, int fd, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct sockaddr_un draft = address;
    int longest = sizeof address.sun_path - 1;
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) > longest)
        return LOG_FAILURE("the socket's path is too long: it may have %d bytes", longest);
    snprintf(draft.sun_path, sizeof draft.sun_path, "%.*s~", longest - 1, path);
    if (!remove_if_stale(&address) || !remove_if_stale(&draft))
        return false;
    mode_t mask = umask(0111);
    bool is_bound = bind(fd, (const struct sockaddr *)&draft, sizeof draft) == 0;
    umask(mask);
    struct stat status;
    if (is_bound && listen(fd, INT32_MAX) == 0 && lstat(draft.sun_path, &status) == 0 &&
        link(draft.sun_path, path) == 0) {
        file->path = path;
        file->inode = status.st_ino;
    } else {
        log_message(LOG_ERR, "can't listen on %s: %m; choose another path with --socket", path);
    }
    if (is_bound)
        unlink(draft.sun_path);
    return file->path != NULL;
}

int socket_file_listen(SocketFile *file, const char *path) {
    int fd = new_socket();
    *file = (SocketFile){0};
    if (listen_on(file, fd, path))
        return fd;
    close(fd);
    return -1;
}

void socket_file_remove(SocketFile *file) {
    struct stat status;
    if (file->path && lstat(file->path, &status) == 0 && status.st_ino == file->inode)
        unlink(file->path);
    file->path = NULL;
}
