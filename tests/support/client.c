#include "support/client.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef struct Event {
    struct Event *next;
    Json *message;
} Event;

struct Client {
    int fd;
    bool at_end;
    char *input; /* unread from `start` to `end` */
    size_t start, end, capacity;
    Event *first_event, *last_event;
    char last_request[200];
};

static void release(void *argument) {
    Client *client = argument;
    client_close(client);
    free(client->input);
}

Client *client_try_connect(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    REQUIRE(fd >= 0, "socket: %m");
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = PATIENCE_MS / 1000},
               sizeof(struct timeval));
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return NULL;
    }
    Client *client = suite_alloc(sizeof *client);
    client->fd = fd;
    suite_defer(release, client);
    return client;
}

Client *client_connect(const Tqd *tqd) {
    Client *client = client_try_connect(tqd->socket);
    REQUIRE(client, "cannot connect to %s: %m", tqd->socket);
    return client;
}

/* The kernel records the effective identity at connect(), so it is borrowed for just that call. */
Client *client_connect_as(const Tqd *tqd, const Identity *user) {
    static gid_t own_groups[NGROUPS_MAX];
    int own_count = getgroups(NGROUPS_MAX, own_groups);
    REQUIRE(setgroups(user->group_count, user->groups) == 0 && setegid(user->gid) == 0 &&
                seteuid(user->uid) == 0,
            "cannot become uid %u: %m", user->uid);
    Client *client = client_connect(tqd);
    REQUIRE(seteuid(getuid()) == 0 && setegid(getgid()) == 0 &&
                setgroups(own_count, own_groups) == 0,
            "cannot become root again: %m");
    prctl(PR_SET_DUMPABLE, 1); /* the change cleared it, and LeakSanitizer needs it */
    return client;
}

int client_fd(const Client *client) {
    return client->fd;
}

void client_half_close(Client *client) {
    shutdown(client->fd, SHUT_WR);
}

void client_close(Client *client) {
    if (client->fd >= 0)
        close(client->fd);
    client->fd = -1;
}

bool client_write(Client *client, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(client->fd, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && (errno == EPIPE || errno == ECONNRESET))
            return false;
        REQUIRE(sent > 0, "the daemon takes no more input: %m");
        done += sent;
    }
    return true;
}

__attribute__((format(printf, 2, 0))) static void send_va(Client *client, const char *format,
                                                          va_list arguments) {
    char *line = quoted_va(format, arguments);
    size_t size = strlen(line);
    snprintf(client->last_request, sizeof client->last_request, "%s", line);
    line[size] = '\n';
    client_write(client, line, size + 1);
}

#define SEND_ARGUMENTS(client, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        send_va(client, format, arguments);                                                        \
        va_end(arguments);                                                                         \
    } while (0)

void client_send(Client *client, const char *format, ...) {
    SEND_ARGUMENTS(client, format);
}

static void make_room(Client *client) {
    client->end -= client->start;
    if (client->end > 0)
        memmove(client->input, client->input + client->start, client->end);
    client->start = 0;
    if (client->end < client->capacity / 2)
        return;
    client->capacity = client->capacity ? client->capacity * 2 : 16384;
    char *grown = realloc(client->input, client->capacity);
    REQUIRE(grown, "out of memory");
    client->input = grown;
}

static bool receive(Client *client, int64_t deadline_us) {
    int64_t left_us = deadline_us - elapsed_us();
    struct pollfd watch = {.fd = client->fd, .events = POLLIN};
    if (client->at_end || poll(&watch, 1, left_us > 0 ? (int)((left_us + 999) / 1000) : 0) <= 0)
        return false;
    make_room(client);
    ssize_t got = read(client->fd, client->input + client->end, client->capacity - client->end);
    client->at_end = got <= 0;
    if (got > 0)
        client->end += got;
    return got > 0;
}

const char *client_poll_line(Client *client, int timeout_ms) {
    int64_t deadline_us = elapsed_us() + timeout_ms * 1000LL;
    do {
        size_t size = client->end - client->start;
        char *line = size ? client->input + client->start : NULL;
        char *newline = line ? memchr(line, '\n', size) : NULL;
        if (newline) {
            *newline = '\0';
            client->start += newline + 1 - line;
            return line;
        }
    } while (receive(client, deadline_us));
    return NULL;
}

const char *client_line(Client *client) {
    const char *line = client_poll_line(client, PATIENCE_MS);
    REQUIRE(line, "%s; the last request was %s",
            client->at_end ? "the daemon closed the connection" : "nothing came",
            client->last_request);
    return line;
}

int client_await_end(Client *client) {
    int count = 0;
    while (client_poll_line(client, PATIENCE_MS))
        count++;
    REQUIRE(client->at_end, "the connection stayed open; the last request was %s",
            client->last_request);
    return count;
}

Json *client_reply(Client *client) {
    for (;;) {
        Json *message = parse_json(client_line(client));
        if (field_at(message, "ok"))
            return message;
        Event *event = suite_alloc(sizeof *event);
        event->message = message;
        *(client->first_event ? &client->last_event->next : &client->first_event) = event;
        client->last_event = event;
    }
}

static Json *require_event(Json *message) {
    REQUIRE(field_at(message, "event"), "expected an event, got %.2000s", json_text(message));
    return message;
}

Json *client_poll_event(Client *client, int timeout_ms) {
    Event *event = client->first_event;
    if (event) {
        client->first_event = event->next;
        return require_event(event->message);
    }
    const char *line = client_poll_line(client, timeout_ms);
    return line ? require_event(parse_json(line)) : NULL;
}

Json *client_event(Client *client) {
    return client->first_event ? client_poll_event(client, 0)
                               : require_event(parse_json(client_line(client)));
}

Json *client_call(Client *client, const char *format, ...) {
    SEND_ARGUMENTS(client, format);
    return client_reply(client);
}

Json *client_ok(Client *client, const char *format, ...) {
    SEND_ARGUMENTS(client, format);
    Json *reply = client_reply(client);
    REQUIRE(json_object_get_boolean(field_at(reply, "ok")), "%s was refused: %.2000s",
            client->last_request, json_text(reply));
    return reply;
}

Json *client_refused(Client *client, const char *error, const char *format, ...) {
    SEND_ARGUMENTS(client, format);
    Json *reply = client_reply(client);
    REQUIRE(!json_object_get_boolean(field_at(reply, "ok")) && field_at(reply, "error") &&
                strcmp(field_text(reply, "error"), error) == 0 && *field_text(reply, "message"),
            "%s should get %s, but got %.2000s", client->last_request, error, json_text(reply));
    return reply;
}
