#include "link.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "bench.h"

#define READ_SIZE (64 * 1024)

static struct sockaddr_un socket_address(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        fail("%s is too long for a socket; name a shorter folder with --dir", path);
    memcpy(address.sun_path, path, strlen(path));
    return address;
}

int link_bind(const char *path, int type) {
    struct sockaddr_un address = socket_address(path);
    int fd = must(socket(AF_UNIX, type | SOCK_CLOEXEC, 0), "make a socket");
    must(bind(fd, (struct sockaddr *)&address, sizeof address), "bind a socket");
    return fd;
}

static int connect_to(const char *path) {
    struct sockaddr_un address = socket_address(path);
    int fd = must(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket");
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

bool link_try_open(Link *link, const char *path) {
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    *link = (Link){.fd = connect_to(path), .path = path};
    if (link->fd < 0)
        return false;
    setsockopt(link->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(link->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return true;
}

void link_reopen(Link *link) {
    close(link->fd);
    link->fd = must(connect_to(link->path), "connect again");
}

Link link_open(const char *path) {
    Link link;
    if (!link_try_open(&link, path))
        fail("cannot connect to %s: %s", path, strerror(errno));
    return link;
}

/* The daemon knows a client by the effective uid with which it connected. */
Link link_open_as(const char *path, uid_t uid) {
    if (geteuid() != 0)
        return link_open(path);
    /* The C library's call would stop the other threads too, to change theirs. */
    must(syscall(SYS_setresuid, -1, uid, -1), "become another user");
    Link link = link_open(path);
    must(syscall(SYS_setresuid, -1, 0, -1), "become root again");
    return link;
}

void link_close(Link *link) {
    close(link->fd);
    buffer_free(&link->input);
}

void link_write(Link *link, Span bytes) {
    for (size_t sent = 0; sent < bytes.length;)
        sent += must(send(link->fd, bytes.bytes + sent, bytes.length - sent, MSG_NOSIGNAL),
                     "write to a server");
}

void link_send(Link *link, const char *format, ...) {
    Buffer request = {0};
    va_list arguments;
    va_start(arguments, format);
    put_list(&request, format, arguments);
    va_end(arguments);
    link_write(link, buffer_span(&request));
    buffer_free(&request);
}

void link_fill(Link *link) {
    char *room = room_in(&link->input, READ_SIZE);
    size_t length = must(read(link->fd, room, READ_SIZE), "read from a server");
    if (!length)
        fail("a server closed the connection");
    buffer_commit(&link->input, room + length);
}

bool link_await(Link *link, double seconds) {
    struct timespec timeout = timespec_of(seconds);
    struct pollfd readable = {.fd = link->fd, .events = POLLIN};
    return must(ppoll(&readable, 1, &timeout, NULL), "wait for a server");
}

bool link_take_line(Link *link, Span *line) {
    Span unread = buffer_span(&link->input);
    const char *end = memchr(unread.bytes, '\n', unread.length);
    if (!end)
        return false;
    *line = (Span){unread.bytes, end - unread.bytes};
    buffer_consume(&link->input, line->length + 1);
    return true;
}

Span link_line(Link *link) {
    Span line;
    while (!link_take_line(link, &line))
        link_fill(link);
    return line;
}

Span link_expect(Link *link, const char *prefix) {
    Span line = link_line(link);
    if (!span_starts_with(line, span_of(prefix)))
        fail_on_line(line);
    return line;
}

void fail_on_line(Span line) {
    fail("a server said: %.*s", (int)(line.length < 300 ? line.length : 300), line.bytes);
}
