#include "tqctl/worker/keeper.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "libtq/client.h"
#include "tqctl/worker/strings.h"

typedef union Control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
} Control;

static struct msghdr message_of(struct iovec *text, Control *control) {
    return (struct msghdr){.msg_iov = text,
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof *control};
}

Keeper keeper_open(const char *queue, const Arguments *arguments) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        fail(STATUS_FAILED, "cannot make a socket pair: %m");
    TqMessage *identity = queue_identity(queue, arguments);
    Span fields = message_json(identity, NULL);
    /* The first newline ends a request that the worker was killed in the middle of. */
    char *line =
        string_format("\n{\"op\":\"unsubscribe\",%.*s\n", (int)fields.length - 1, fields.bytes + 1);
    tq_message_free(identity);
    return (Keeper){ends[0], ends[1], line};
}

void keeper_close(Keeper *keeper) {
    close(keeper->reading);
    close(keeper->writing);
    free(keeper->unsubscribe);
}

void keeper_set(const Keeper *keeper, TqClient *client) {
    /* A descriptor that is received with no room for it is closed. */
    recv(keeper->reading, &(char){0}, 1, 0);
    if (!client)
        return;
    Control control = {.room = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof(int));
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &client->link.socket, sizeof(int));
    struct iovec text = {keeper->unsubscribe, strlen(keeper->unsubscribe)};
    struct msghdr message = message_of(&text, &control);
    if (sendmsg(keeper->writing, &message, MSG_NOSIGNAL) < 0)
        notice("cannot share the connection with the supervisors: %m");
}

void keeper_unsubscribe(int reading) {
    char line[PIPE_BUF];
    Control control;
    struct iovec text = {line, sizeof line};
    struct msghdr message = message_of(&text, &control);
    /* Only a peek, as the other supervisors may need the copy for longer. */
    ssize_t length = recvmsg(reading, &message, MSG_PEEK);
    if (length <= 0 || !CMSG_FIRSTHDR(&message))
        return;
    int connection;
    memcpy(&connection, CMSG_DATA(&control.header), sizeof connection);
    send(connection, line, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(connection);
}
