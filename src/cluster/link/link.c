#include "cluster/link/link.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <unistd.h>

#include "cluster/clock.h"

#define PING_INTERVAL (500 * MILLISECOND)
#define SILENCE_LIMIT (3 * SECOND)

void link_fail(Link *link, const char *cause) {
    if (link->stage != LINK_FAILED)
        problem_set(&link->failure, "%s", cause);
    link->stage = LINK_FAILED;
}

static void watch_room(Link *link, bool wanted) {
    if (link->watches_room != wanted)
        loop_change(link->setup->loop, &link->socket, EPOLLIN | (wanted ? EPOLLOUT : 0));
    link->watches_room = wanted;
}

/* After a call of OpenSSL that did not succeed. */
static void wait_or_fail(Link *link, int result) {
    int system_error = errno;
    int error = SSL_get_error(link->ssl, result);
    if (error == SSL_ERROR_WANT_WRITE)
        watch_room(link, true);
    else if (error == SSL_ERROR_SYSCALL && system_error && system_error != EAGAIN)
        link_fail(link, strerror(system_error));
    else if (error != SSL_ERROR_WANT_READ)
        link_fail(link, link->stage == LINK_HANDSHAKING
                            ? "the other end doesn't have this cluster's key"
                            : "the connection was closed");
    ERR_clear_error();
}

static void shake_hands(Link *link) {
    watch_room(link, false);
    int result = SSL_do_handshake(link->ssl);
    if (result <= 0) {
        wait_or_fail(link, result);
        return;
    }
    link->stage = LINK_SECURE;
    frame_write(&link->out,
                (Frame){FRAME_HELLO, LINK_VERSION, span_of(link->setup->own_address->text)});
}

static void flush(Link *link) {
    while (buffer_length(&link->out)) {
        Span bytes = buffer_span(&link->out);
        size_t count;
        if (!SSL_write_ex(link->ssl, bytes.bytes, bytes.length, &count)) {
            wait_or_fail(link, 0);
            return;
        }
        buffer_consume(&link->out, count);
    }
    watch_room(link, false);
}

static bool receive_hello(Link *link, const Frame *frame) {
    if (frame->kind != FRAME_HELLO || frame->body.length >= sizeof link->peer.text)
        return false;
    memcpy(link->peer.text, frame->body.bytes, frame->body.length);
    if (frame->number != LINK_VERSION) {
        Problem problem;
        problem_set(&problem,
                    "it speaks version %u of the link and this host %u; upgrade the older",
                    frame->number, LINK_VERSION);
        flush(link); /* so that the other end can say the same */
        link_fail(link, problem.text);
        return false;
    }
    link->stage = LINK_GREETED;
    return link->setup->receive(link, frame);
}

static bool receive_frame(Link *link, const Frame *frame) {
    if (link->stage == LINK_SECURE)
        return receive_hello(link, frame);
    if (frame->kind >= FRAME_DATA)
        return streams_receive(&link->streams, frame);
    return frame->kind == FRAME_PING ||
           (frame->kind != FRAME_HELLO && link->setup->receive(link, frame));
}

static void receive_frames(Link *link) {
    Frame frame;
    for (FrameStatus status;
         link->stage != LINK_FAILED && (status = frame_take(&link->in, &frame)) != FRAME_PARTIAL;)
        if (status == FRAME_MALFORMED || !receive_frame(link, &frame))
            link_fail(link, "it broke the link's rules");
}

/* What OpenSSL has read ahead causes no further event, so all of that is taken. */
static void receive(Link *link) {
    do {
        char *room = buffer_tail(&link->in, SSL3_RT_MAX_PLAIN_LENGTH);
        size_t count;
        if (!room)
            return;
        if (!SSL_read_ex(link->ssl, room, SSL3_RT_MAX_PLAIN_LENGTH, &count)) {
            wait_or_fail(link, 0);
            return;
        }
        buffer_commit(&link->in, room + count);
        link->heard_at = clock_now();
        receive_frames(link);
    } while (link->stage != LINK_FAILED && SSL_has_pending(link->ssl));
}

static void on_socket(Source *source, uint32_t events) {
    Link *link = CONTAINER_OF(source, Link, socket);
    if (link->stage == LINK_HANDSHAKING)
        shake_hands(link);
    if ((link->stage == LINK_SECURE || link->stage == LINK_GREETED) && (events & ~EPOLLOUT))
        receive(link);
}

static Link *link_new(const LinkSetup *setup, int fd) {
    Link *link = malloc(sizeof *link);
    if (!link) {
        close(fd);
        return NULL;
    }
    *link = (Link){.socket = {fd, on_socket},
                   .setup = setup,
                   .ssl = SSL_new(setup->tls),
                   .streams = {.loop = setup->loop, .out = &link->out},
                   .heard_at = clock_now()};
    list_init(&link->in_list);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (link->ssl && SSL_set_fd(link->ssl, fd) && loop_add(setup->loop, &link->socket, EPOLLIN))
        return link;
    link_free(link);
    return NULL;
}

Link *link_dial(const LinkSetup *setup, const Address *address) {
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    Link *link = fd < 0 ? NULL : link_new(setup, fd);
    if (!link)
        return NULL;
    tls_be_client(link->ssl);
    watch_room(link, true);
    if (connect(fd, &address->any, sizeof *address) < 0 && errno != EINPROGRESS)
        link_fail(link, strerror(errno));
    return link;
}

Link *link_accept(const LinkSetup *setup, int fd) {
    Link *link = link_new(setup, fd);
    if (link)
        SSL_set_accept_state(link->ssl);
    return link;
}

void link_send(Link *link, FrameKind kind, Span body) {
    frame_write(&link->out, (Frame){kind, 0, body});
}

void link_run(Link *link, Micros now) {
    if (link->in.failed || link->out.failed)
        link_fail(link, "out of memory");
    if (now - link->heard_at > SILENCE_LIMIT)
        link_fail(link, "no answer; is the host down, or the port blocked by a firewall?");
    if (link->stage == LINK_HANDSHAKING || link->stage == LINK_FAILED)
        return;
    if (now - link->pinged_at >= PING_INTERVAL) {
        link_send(link, FRAME_PING, SPAN(""));
        link->pinged_at = now;
        buffer_shrink(&link->out);
    }
    flush(link);
}

void link_free(Link *link) {
    if (!link)
        return;
    streams_close(&link->streams);
    loop_close(link->setup->loop, &link->socket);
    list_remove(&link->in_list);
    SSL_free(link->ssl);
    buffer_free(&link->in);
    buffer_free(&link->out);
    free(link);
}
