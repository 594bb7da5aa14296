#include "cluster/link/streams.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/list.h"

#define USUAL_EVENTS (EPOLLIN | EPOLLRDHUP | EPOLLET)

/* The socket is watched for edges, so what they said is remembered here. */
typedef struct Stream {
    Source socket;
    Streams *streams;
    TreapNode node;
    Buffer pending;    /* received from the link; the socket has had no room for it yet */
    size_t credit;     /* how much more may be sent */
    size_t uncredited; /* written to the socket, and not yet given back as credit */
    bool readable;
    bool input_ends; /* an end follows the socket's bytes */
    bool watches_room;
    bool sent_end;
    bool received_end;
    bool received_close;
} Stream;

static Stream *find(Streams *streams, uint32_t number) {
    TreapNode *node = treap_lower_bound(&streams->by_number, number);
    return node && node->key == number ? CONTAINER_OF(node, Stream, node) : NULL;
}

static void tell(Stream *stream, FrameKind kind, Span body) {
    if (!stream->received_close)
        frame_write(stream->streams->out, (Frame){kind, (uint32_t)stream->node.key, body});
}

static void destroy(Stream *stream) {
    loop_close(stream->streams->loop, &stream->socket);
    treap_remove(&stream->streams->by_number, &stream->node);
    buffer_free(&stream->pending);
    free(stream);
}

static bool has_hung_up(const Stream *stream) {
    return poll(&(struct pollfd){.fd = stream->socket.fd}, 1, 0) > 0;
}

/* False once the socket is closed and read to its end. After the far end has closed, input is
 * dropped, or a peer that is blocked in a write would never read what is pending. */
static bool read_socket(Stream *stream) {
    char bytes[STREAM_WINDOW];
    if (stream->received_close)
        stream->credit = STREAM_WINDOW;
    while (stream->readable && stream->credit) {
        ssize_t count = recv(stream->socket.fd, bytes, stream->credit, 0);
        stream->readable = count == (ssize_t)stream->credit || (count > 0 && stream->input_ends);
        if (count > 0) {
            tell(stream, FRAME_DATA, (Span){bytes, (size_t)count});
            stream->credit -= (size_t)count;
        } else if (count < 0) {
            return errno == EAGAIN;
        } else if (has_hung_up(stream)) {
            return false;
        } else if (!stream->sent_end) {
            tell(stream, FRAME_END, SPAN(""));
            stream->sent_end = true;
        }
    }
    if (stream->readable && stream->received_close)
        loop_change(stream->streams->loop, &stream->socket, USUAL_EVENTS | EPOLLOUT);
    return true;
}

/* Returns how many bytes are dealt with. Those that nobody will read are dropped, since what the
 * socket's peer wrote before it left must still be carried out. */
static size_t write_socket(Stream *stream, Span bytes) {
    ssize_t count = send(stream->socket.fd, bytes.bytes, bytes.length, MSG_NOSIGNAL);
    size_t done = count >= 0 ? (size_t)count : errno == EAGAIN ? 0 : bytes.length;
    if (count < 0 && errno != EAGAIN)
        shutdown(stream->socket.fd, SHUT_WR);
    for (stream->uncredited += done; stream->uncredited >= STREAM_CREDIT;
         stream->uncredited -= STREAM_CREDIT)
        tell(stream, FRAME_CREDIT, SPAN(""));
    return done;
}

/* Does what the stream's state calls for, which may be to free it. */
static void advance(Stream *stream) {
    bool is_open = !stream->pending.failed && read_socket(stream);
    bool is_drained = buffer_length(&stream->pending) == 0;
    if (!is_open || (is_drained && stream->received_close)) {
        tell(stream, FRAME_CLOSE, SPAN(""));
        destroy(stream);
        return;
    }
    if (is_drained && stream->received_end)
        shutdown(stream->socket.fd, SHUT_WR);
    if (is_drained)
        stream->received_end = false;
    if (stream->watches_room == is_drained) {
        stream->watches_room = !is_drained;
        loop_change(stream->streams->loop, &stream->socket,
                    USUAL_EVENTS | (is_drained ? 0 : EPOLLOUT));
        buffer_shrink(&stream->pending);
    }
}

static void on_socket(Source *source, uint32_t events) {
    Stream *stream = CONTAINER_OF(source, Stream, socket);
    stream->input_ends |= (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    stream->readable |= stream->input_ends || (events & EPOLLIN);
    if (buffer_length(&stream->pending))
        buffer_consume(&stream->pending, write_socket(stream, buffer_span(&stream->pending)));
    advance(stream);
}

static bool add(Streams *streams, uint32_t number, int fd) {
    Stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (Stream){.socket = {fd, on_socket}, .streams = streams, .credit = STREAM_WINDOW};
    if (!stream || !loop_add(streams->loop, &stream->socket, USUAL_EVENTS)) {
        free(stream);
        close(fd);
        return false;
    }
    treap_insert(&streams->by_number, &stream->node, number);
    return true;
}

void streams_open(Streams *streams, int fd, Span identity) {
    while (find(streams, ++streams->last_number))
        continue;
    if (add(streams, streams->last_number, fd))
        frame_write(streams->out, (Frame){FRAME_OPEN, streams->last_number, identity});
}

bool streams_accept(Streams *streams, uint32_t number, int fd) {
    if (find(streams, number)) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    if (fd < 0 || !add(streams, number, fd))
        frame_write(streams->out, (Frame){FRAME_CLOSE, number, SPAN("")});
    return true;
}

static bool receive_data(Stream *stream, Span data) {
    size_t waiting = buffer_length(&stream->pending);
    if (waiting + stream->uncredited + data.length > STREAM_WINDOW)
        return false;
    size_t done = waiting ? 0 : write_socket(stream, data);
    buffer_append(&stream->pending, (Span){data.bytes + done, data.length - done});
    return true;
}

bool streams_receive(Streams *streams, const Frame *frame) {
    Stream *stream = find(streams, frame->number);
    if (!stream)
        return true; /* it crossed this end's FRAME_CLOSE */
    if (frame->kind == FRAME_DATA && !receive_data(stream, frame->body))
        return false;
    if (frame->kind == FRAME_CREDIT && stream->credit + STREAM_CREDIT > STREAM_WINDOW)
        return false;
    stream->credit += frame->kind == FRAME_CREDIT ? STREAM_CREDIT : 0;
    stream->received_end |= frame->kind == FRAME_END;
    stream->received_close |= frame->kind == FRAME_CLOSE;
    advance(stream);
    return true;
}

void streams_close(Streams *streams) {
    for (TreapNode *node = streams->by_number.first, *next; node; node = next) {
        next = treap_next(node);
        destroy(CONTAINER_OF(node, Stream, node));
    }
}
