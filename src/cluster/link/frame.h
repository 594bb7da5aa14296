/*
 * What two agents say to each other inside TLS.
 *
 * A frame is a kind byte, a 24-bit length, a 32-bit number, both big-endian, and that many bytes.
 * The header and FRAME_HELLO stay the same in every version, so that a mismatch can be named.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

#define LINK_VERSION 1
#define FRAME_HEADER 8
#define FRAME_BODY_LIMIT (64 * 1024)

typedef enum FrameKind {
    FRAME_HELLO = 1, /* first, both ways. Number: LINK_VERSION. Body: the sender's address */
    FRAME_PING,      /* both ways, so that silence means a loss */
    FRAME_READY,     /* from the leader: it takes clients */
    FRAME_MOVED,     /* to a former leader. Body: the new one's address */
    /* In the rest, the number is that of a stream: one client's connection. */
    FRAME_OPEN,   /* to the leader. Body: as for CONTROL_CLIENT */
    FRAME_DATA,   /* no more than the receiver has given credit for */
    FRAME_CREDIT, /* for STREAM_CREDIT more bytes */
    FRAME_END,    /* the sender's socket has shut down its writing side */
    FRAME_CLOSE,  /* it has closed altogether */
} FrameKind;

typedef struct Frame {
    FrameKind kind;
    uint32_t number;
    Span body;
} Frame;

typedef enum FrameStatus {
    FRAME_WHOLE,
    FRAME_PARTIAL,
    FRAME_MALFORMED,
} FrameStatus;

/* Takes a whole frame off the front of the buffer. Its body is good until the buffer next grows. */
FrameStatus frame_take(Buffer *in, Frame *frame);

void frame_write(Buffer *out, Frame frame);
