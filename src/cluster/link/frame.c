#include "cluster/link/frame.h"

#include <endian.h>

FrameStatus frame_take(Buffer *in, Frame *frame) {
    Span bytes = buffer_span(in);
    uint32_t words[2];
    if (bytes.length < FRAME_HEADER)
        return FRAME_PARTIAL;
    memcpy(words, bytes.bytes, FRAME_HEADER);
    uint32_t kind = be32toh(words[0]) >> 24;
    size_t length = be32toh(words[0]) & 0xffffff;
    if (kind < FRAME_HELLO || kind > FRAME_CLOSE || length > FRAME_BODY_LIMIT)
        return FRAME_MALFORMED;
    if (bytes.length < FRAME_HEADER + length)
        return FRAME_PARTIAL;
    *frame = (Frame){(FrameKind)kind, be32toh(words[1]), {bytes.bytes + FRAME_HEADER, length}};
    buffer_consume(in, FRAME_HEADER + length);
    return FRAME_WHOLE;
}

void frame_write(Buffer *out, Frame frame) {
    uint32_t words[] = {htobe32((uint32_t)frame.kind << 24 | (uint32_t)frame.body.length),
                        htobe32(frame.number)};
    buffer_append(out, (Span){(const char *)words, FRAME_HEADER});
    buffer_append(out, frame.body);
}
