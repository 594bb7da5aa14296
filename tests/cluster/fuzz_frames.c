/*
 * The link's frames, cut anywhere and applied to real streams. Whatever they say, a socket gets
 * just the start of the data sent to it, and no descriptor or memory is left behind.
 */
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cluster/link/streams.h"
#include "fuzz/fuzz.h"

#define STREAMS 4

typedef struct Far {
    int fd;
    Buffer expected;
} Far;

static void check_round_trip(const Frame *frame, Span original) {
    Buffer again = {0};
    frame_write(&again, *frame);
    EXPECT(span_starts_with(original, buffer_span(&again)));
    buffer_free(&again);
}

/* The far end of each socket echoes, which exercises the other direction. */
static void echo(Far *far) {
    char bytes[4096];
    ssize_t count = recv(far->fd, bytes, sizeof bytes, 0);
    if (count <= 0)
        return;
    EXPECT(span_starts_with(buffer_span(&far->expected), (Span){bytes, (size_t)count}));
    buffer_consume(&far->expected, (size_t)count);
    send(far->fd, bytes, (size_t)count, MSG_NOSIGNAL);
}

static bool apply(Streams *streams, Far *fars, Frame frame) {
    frame.number %= STREAMS;
    if (frame.kind == FRAME_DATA)
        buffer_append(&fars[frame.number].expected, frame.body);
    bool is_lawful = frame.kind < FRAME_DATA || streams_receive(streams, &frame);
    echo(&fars[frame.number]);
    loop_dispatch(streams->loop, 0);
    return is_lawful;
}

static void feed(Streams *streams, Far *fars, Span input) {
    Buffer in = {0};
    size_t piece = 1 + number_from(input) % 100;
    for (bool goes_on = true; goes_on && input.length;) {
        size_t length = MIN(piece, input.length);
        buffer_append(&in, (Span){input.bytes, length});
        input = (Span){input.bytes + length, input.length - length};
        for (FrameStatus status = FRAME_WHOLE; goes_on && status == FRAME_WHOLE;) {
            Span original = buffer_span(&in);
            Frame frame;
            status = frame_take(&in, &frame);
            if (status == FRAME_WHOLE)
                check_round_trip(&frame, original);
            goes_on = status == FRAME_WHOLE ? apply(streams, fars, frame) : status == FRAME_PARTIAL;
        }
    }
    buffer_free(&in);
}

void fuzz(Span input) {
    Loop loop;
    Buffer out = {0};
    Streams streams = {.loop = &loop, .out = &out};
    Far fars[STREAMS] = {0};
    EXPECT(loop_open(&loop));
    for (uint32_t number = 0; number < STREAMS; number++) {
        int ends[2];
        EXPECT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
        EXPECT(streams_accept(&streams, number, ends[0]));
        fars[number].fd = ends[1];
    }
    feed(&streams, fars, input);
    for (Frame frame; buffer_length(&out);)
        EXPECT(frame_take(&out, &frame) == FRAME_WHOLE && frame.number < STREAMS);
    streams_close(&streams);
    for (Far *far = fars; far < fars + STREAMS; far++) {
        EXPECT(send(far->fd, "", 1, MSG_NOSIGNAL) < 0);
        close(far->fd);
        buffer_free(&far->expected);
    }
    buffer_free(&out);
    close(loop.epoll);
}
