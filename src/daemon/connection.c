#include "daemon/connection.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/daemon.h"

#define READ_SIZE ((size_t)32 << 10)
#define WRITE_SIZE ((size_t)256 << 10)
#define USUAL_EVENTS (EPOLLIN | EPOLLRDHUP | EPOLLET)

static void on_events(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)daemon;
    Connection *connection = CONTAINER_OF(watch, Connection, watch);
    connection->input_ends |= (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    connection->readable |= connection->input_ends || (events & EPOLLIN);
    if (events & (EPOLLHUP | EPOLLERR))
        session_go_deaf(connection->session);
    session_wake(connection->session);
}

bool connection_attach(Daemon *daemon, Session *session, int fd) {
    Connection *connection = malloc(sizeof *connection);
    if (!connection)
        return false;
    *connection = (Connection){.watch = {fd, on_events}, .session = session, .readable = true};
    if (!watch_control(daemon, EPOLL_CTL_ADD, &connection->watch, USUAL_EVENTS)) {
        free(connection);
        return false;
    }
    session->transport = connection;
    session_wake(session);
    return true;
}

void connection_close(Daemon *daemon, Connection *connection) {
    watch_control(daemon, EPOLL_CTL_DEL, &connection->watch, 0);
    close(connection->watch.fd);
    session_close(connection->session);
    free(connection);
}

/* A full close costs what the client held an attempt, and a half-close doesn't. The event that
 * tells them apart may not have been seen yet. */
static void end_input(Connection *connection) {
    struct pollfd state = {.fd = connection->watch.fd};
    if (poll(&state, 1, 0) > 0)
        session_go_deaf(connection->session);
    session_end_input(connection->session);
}

static void receive(Daemon *daemon, Connection *connection) {
    Session *session = connection->session;
    char *room = connection->readable && session_wants_input(session)
                     ? session_input_room(session, READ_SIZE)
                     : NULL;
    if (!room)
        return;
    ssize_t count = recv(connection->watch.fd, room, READ_SIZE, 0);
    if (count > 0) {
        session_received(session, (size_t)count);
        dialogue_note_request(&daemon->dialogue, &connection->tempo, daemon_elapsed(daemon));
    } else if (count == 0 || errno != EAGAIN) {
        end_input(connection);
    }
    connection->readable = count == READ_SIZE || (count > 0 && connection->input_ends);
}

/* Watching for room all the time would wake the daemon whenever the client reads. */
static void set_full(Daemon *daemon, Connection *connection, bool is_full) {
    if (connection->is_full != is_full)
        watch_control(daemon, EPOLL_CTL_MOD, &connection->watch,
                      USUAL_EVENTS | (is_full ? EPOLLOUT : 0));
    connection->is_full = is_full;
}

void connection_flush(Daemon *daemon, Connection *connection) {
    Span output = session_output(connection->session);
    if (output.length == 0)
        return;
    size_t length = MIN(output.length, WRITE_SIZE);
    ssize_t count = send(connection->watch.fd, output.bytes, length, MSG_NOSIGNAL);
    if (count > 0)
        session_sent(connection->session, (size_t)count);
    else if (errno == EPIPE || errno == ECONNRESET)
        session_go_deaf(connection->session);
    else if (errno != EAGAIN)
        session_starve(connection->session);
    set_full(daemon, connection, count < (ssize_t)length);
}

void connection_take_turn(Daemon *daemon, Connection *connection) {
    Session *session = connection->session;
    receive(daemon, connection);
    /* A delay counts from no earlier than when its request was sent. */
    daemon_advance(daemon);
    session_take_turn(session);
    if (session_output(session).length && !session_output_can_wait(session)) {
        connection_flush(daemon, connection);
        daemon_advance(daemon);
        dialogue_note_answer(&daemon->dialogue, &connection->tempo, daemon_elapsed(daemon));
    }
    if ((connection->readable && session_wants_input(session)) ||
        (!connection->is_full && session_output(session).length))
        session_wake(session);
    if (!session_end_turn(session))
        connection_close(daemon, connection);
}
