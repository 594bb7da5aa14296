#include "daemon/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/daemon.h"

#define WRITE_SIZE ((size_t)256 << 10)
#define USUAL_EVENTS (EPOLLIN | EPOLLRDHUP | EPOLLET)

static void on_events(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)daemon;
    Connection *connection = CONTAINER_OF(watch, Connection, watch);
    connection->input_ends |= (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    connection->readable |= connection->input_ends || (events & EPOLLIN);
    if (events & (EPOLLHUP | EPOLLERR))
        session_close_output(connection->session);
    session_wake(connection->session);
}

bool connection_attach(Daemon *daemon, Session *session, int fd) {
    Connection *connection = budget_alloc(session_budget(session), sizeof *connection);
    if (!connection)
        return false;
    *connection = (Connection){.watch = {fd, on_events}, .session = session, .readable = true};
    if (!watch_control(daemon, EPOLL_CTL_ADD, &connection->watch, USUAL_EVENTS)) {
        budget_free(session_budget(session), connection, sizeof *connection);
        return false;
    }
    unread_init(&connection->unread, session_budget(session), fd);
    session->transport = connection;
    session_wake(session);
    return true;
}

void connection_close(Daemon *daemon, Connection *connection) {
    watch_control(daemon, EPOLL_CTL_DEL, &connection->watch, 0);
    close(connection->watch.fd);
    unread_finish(&connection->unread);
    Session *session = connection->session;
    budget_free(session_budget(session), connection, sizeof *connection);
    session_close(session);
}

/* A full close costs what the client held an attempt, and a half-close doesn't. The event that
 * tells them apart may not have been seen yet. */
static void end_input(Connection *connection) {
    struct pollfd state = {.fd = connection->watch.fd};
    if (!connection->session->output_is_closed && poll(&state, 1, 0) > 0)
        session_close_output(connection->session);
    session_end_input(connection->session);
}

static void receive(Connection *connection) {
    Session *session = connection->session;
    if (!connection->readable || !session_wants_input(session))
        return;
    size_t size = session_read_size(session);
    char *room = session_input_room(session, size);
    if (!room)
        return;
    ssize_t count = recv(connection->watch.fd, room, size, 0);
    if (count > 0)
        session_received(session, (size_t)count);
    else if (count == 0 || errno != EAGAIN)
        end_input(connection);
    connection->readable = count == (ssize_t)size || (count > 0 && connection->input_ends);
}

/* Watching for room all the time would wake the daemon whenever the client reads. */
static void set_full(Daemon *daemon, Connection *connection, bool is_full) {
    if (connection->is_full != is_full)
        watch_control(daemon, EPOLL_CTL_MOD, &connection->watch,
                      USUAL_EVENTS | (is_full ? EPOLLOUT : 0));
    connection->is_full = is_full;
}

static size_t send_some(Daemon *daemon, Connection *connection, Span bytes) {
    ssize_t count = send(connection->watch.fd, bytes.bytes, bytes.length, MSG_NOSIGNAL);
    if (count > 0) {
        session_sent(connection->session, (size_t)count);
        unread_note_sent(&connection->unread, &daemon->unread, (size_t)count);
        return (size_t)count;
    }
    if (errno == EPIPE || errno == ECONNRESET)
        session_close_output(connection->session);
    else if (errno != EAGAIN)
        session_wait_for_memory(connection->session);
    return 0;
}

void connection_flush(Daemon *daemon, Connection *connection) {
    Span output = session_output(connection->session);
    if (output.length == 0)
        return;
    size_t wanted = MIN(output.length, WRITE_SIZE);
    size_t allowed = unread_allow(&connection->unread, &daemon->unread, daemon->engine, wanted);
    size_t sent = allowed ? send_some(daemon, connection, (Span){output.bytes, allowed}) : 0;
    set_full(daemon, connection, sent < wanted);
}

static void count_as_waiting(Daemon *daemon, Connection *connection) {
    BatchNumber open = engine_open_batch(daemon->engine);
    if (connection->counted_in == open || outbox_awaited(&connection->session->outbox) != open)
        return;
    connection->counted_in = open;
    commit_delay_note_waiter(&daemon->commit_delay);
}

static void close_once_read(Daemon *daemon, Connection *connection) {
    if (unread_is_large(&connection->unread))
        set_full(daemon, connection, true);
    else
        connection_close(daemon, connection);
}

bool connection_take_turn(Daemon *daemon, Connection *connection) {
    Session *session = connection->session;
    receive(connection);
    /* A delay counts from no earlier than when its request was sent. */
    daemon_advance(daemon);
    session_take_turn(session);
    count_as_waiting(daemon, connection);
    if (session_output(session).length && !session_output_can_wait(session))
        connection_flush(daemon, connection);
    if ((connection->readable && session_wants_input(session)) ||
        (!connection->is_full && session_output(session).length))
        session_wake(session);
    if (session_end_turn(session))
        return session_is_in_line(session);
    close_once_read(daemon, connection);
    return false;
}
