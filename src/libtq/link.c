#include "libtq/link.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <time.h>

#include "base/micros.h"
#include "libtq/poll_fd.h"

#define OUTBOX_LIMIT (1024 * 1024)        /* a send waits behind this much */
#define BACKLOG_LIMIT (256 * 1024 * 1024) /* a send is refused behind this much */
#define LINE_LIMIT (64 * 1024 * 1024)
#define READS_PER_CHUNK 16

static void announce_change(TqClient *client) {
    Link *link = &client->link;
    if (link->polling && !link->woken) {
        link->woken = true;
        eventfd_write(link->wake_fd, 1);
    }
    tq_poll_fd_update(client);
}

/* The shutdown also leaves the socket readable for good, so that any loop gets to hear of it. */
void tq_link_end(TqClient *client, Ending ending) {
    if (client->link.ending != ENDING_NONE)
        return;
    client->link.ending = ending;
    client->link.socket_full = false;
    shutdown(client->link.socket, SHUT_RDWR);
    tq_outbox_clear(&client->outbox);
    buffer_free(&client->inbox.input);
    announce_change(client);
}

/* Returns whether anything was read. */
static bool link_read(TqClient *client) {
    Buffer *input = &client->inbox.input;
    if (client->link.ending != ENDING_NONE)
        return false;

    char *tail = buffer_length(input) < LINE_LIMIT ? buffer_tail(input, LINK_CHUNK_BYTES) : NULL;
    ssize_t length = tail ? recv(client->link.socket, tail, LINK_CHUNK_BYTES, MSG_DONTWAIT) : -1;
    if (tail && length < 0 && errno == EAGAIN)
        return false;
    if (length <= 0) {
        tq_link_end(client, length == 0 && !buffer_length(input) ? ENDING_HUNG_UP : ENDING_BROKEN);
        return false;
    }

    buffer_commit(input, tail + length);
    if (tq_inbox_route(&client->inbox) < 0)
        tq_link_end(client, ENDING_BROKEN);
    announce_change(client);
    return true;
}

/* What the daemon wrote before it left can still be read, and may say why. */
static void fail_writing(TqClient *client) {
    shutdown(client->link.socket, SHUT_RD);
    while (link_read(client))
        continue;
    tq_link_end(client, ENDING_BROKEN);
}

static void write_lines(TqClient *client) {
    Link *link = &client->link;
    Buffer *lines = &client->outbox.lines;
    Span text = buffer_span(lines);

    ssize_t length = send(link->socket, text.bytes, text.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (length < 0 && errno != EAGAIN) {
        fail_writing(client);
        return;
    }
    /* Waiters that woke each other for nothing would spin. */
    if (length < 0 && link->socket_full)
        return;
    buffer_consume(lines, length < 0 ? 0 : length);
    link->socket_full = buffer_length(lines) > 0;
    announce_change(client);
}

void tq_link_write(TqClient *client) {
    Link *link = &client->link;
    Outbox *outbox = &client->outbox;

    tq_outbox_seal(outbox);
    if (!tq_outbox_is_empty(outbox))
        write_lines(client);
    link->write_mark = buffer_length(&outbox->lines) + LINK_CHUNK_BYTES;

    if (link->writing == WRITING_CLOSING && tq_outbox_is_empty(outbox)) {
        shutdown(link->socket, SHUT_WR);
        link->writing = WRITING_CLOSED;
    }
}

static Micros monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

static struct timespec timespec_of(Micros time) {
    return (struct timespec){time / SECOND, time % SECOND * 1000};
}

static int sleep_in_poll(TqClient *client, Micros deadline) {
    Link *link = &client->link;
    struct pollfd fds[] = {
        {.fd = link->socket, .events = POLLIN | (link->socket_full ? POLLOUT : 0)},
        {.fd = link->wake_fd, .events = POLLIN},
    };
    Micros left = deadline == NEVER ? 0 : deadline - monotonic_now();
    struct timespec timeout = timespec_of(left > 0 ? left : 0);

    link->polling = true;
    tq_client_unlock(client, 0);
    int result = ppoll(fds, 2, deadline == NEVER ? NULL : &timeout, NULL) < 0 ? -errno : 0;
    tq_client_lock(client);

    if (link->woken || fds[1].revents)
        eventfd_read(link->wake_fd, &(eventfd_t){0});
    link->polling = link->woken = false;
    pthread_cond_broadcast(&link->polled);
    if (fds[0].revents & ~POLLOUT)
        link_read(client);
    return result;
}

static int link_sleep(TqClient *client, Micros deadline) {
    Link *link = &client->link;
    if (!link->polling)
        return sleep_in_poll(client, deadline);

    struct timespec until = timespec_of(deadline);
    if (deadline == NEVER)
        pthread_cond_wait(&link->polled, &client->mutex);
    else
        pthread_cond_timedwait(&link->polled, &client->mutex, &until);
    return 0;
}

static int wait_error(const TqClient *client) {
    if (client->link.ending != ENDING_NONE)
        return -ECONNRESET;
    return buffer_length(&client->inbox.backlog) < BACKLOG_LIMIT ? 0 : -ENOBUFS;
}

int tq_link_wait(TqClient *client, const Wait *wait) {
    Micros deadline = NEVER;
    if (wait->timeout_us >= 0 && wait->timeout_us < NEVER / 2)
        deadline = monotonic_now() + wait->timeout_us;

    int result = 0;
    for (;;) {
        tq_link_write(client);
        if (wait->is_over(client, wait->context))
            return 0;
        if (wait_error(client) < 0)
            return wait_error(client);
        if (result < 0)
            return result;

        if (deadline != NEVER && monotonic_now() >= deadline) {
            link_read(client);
            result = -ETIMEDOUT;
        } else {
            result = link_sleep(client, deadline);
        }
        if (result == -EINTR && !wait->ends_on_signal)
            result = 0;
    }
}

static bool outbox_has_room(TqClient *client, const void *context) {
    (void)context;
    return buffer_length(&client->outbox.lines) < OUTBOX_LIMIT;
}

int tq_link_admit(TqClient *client) {
    int result = 0;
    if (wait_error(client) == 0 && buffer_length(&client->outbox.lines) > client->link.write_mark) {
        tq_link_write(client);
        /* Taking replies as we go keeps them from piling up in the daemon. */
        for (int i = 0; i < READS_PER_CHUNK && link_read(client); i++)
            continue;
    }
    if (!outbox_has_room(client, NULL))
        result = tq_link_wait(client, &(Wait){outbox_has_room, NULL, client->timeout_us, false});

    if (client->link.writing != WRITING_OPEN)
        return -ESHUTDOWN;
    return result < 0 ? result : wait_error(client);
}

static int expect_reply(TqClient *client, int added, Awaiter *awaiter) {
    if (added < 0)
        return added;
    awaiter->shares_reply = added;
    tq_inbox_expect(&client->inbox, awaiter);
    announce_change(client);
    return 0;
}

int tq_link_send(TqClient *client, const Draft *draft, Awaiter awaiter) {
    if (!tq_inbox_reserve(&client->inbox))
        return -ENOMEM;
    return expect_reply(client, tq_outbox_add(&client->outbox, draft), &awaiter);
}

int tq_link_send_line(TqClient *client, Span line, Awaiter awaiter) {
    if (!tq_inbox_reserve(&client->inbox))
        return -ENOMEM;
    return expect_reply(client, tq_outbox_add_line(&client->outbox, line), &awaiter);
}
