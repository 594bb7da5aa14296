/*
 * Many Unix sockets over one link. Both ends work alike: at one the sockets lead to clients, and at
 * the other to the leader's daemon.
 *
 * A stream may have STREAM_WINDOW bytes under way in each direction, and gets credit for more as
 * the far socket takes them. So a client that stalls holds up only itself, and memory is bounded.
 */
#pragma once

#include "base/treap.h"
#include "cluster/link/frame.h"
#include "cluster/link/loop.h"

#define STREAM_WINDOW FRAME_BODY_LIMIT
#define STREAM_CREDIT (STREAM_WINDOW / 4)

typedef struct Streams {
    Loop *loop;
    Buffer *out; /* frames for the other end */
    Treap by_number;
    uint32_t last_number;
} Streams;

/* Starts a stream for a client, and announces it with `identity`. Takes the descriptor. */
void streams_open(Streams *streams, int fd, Span identity);

/* Answers FRAME_OPEN. Takes the descriptor; -1 closes the stream. False if the number is in use. */
bool streams_accept(Streams *streams, uint32_t number, int fd);

/* For the kinds from FRAME_DATA on. False if the frame breaks the rules. */
bool streams_receive(Streams *streams, const Frame *frame);

/* Closes every socket, and tells the other end nothing. */
void streams_close(Streams *streams);
