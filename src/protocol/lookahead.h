/*
 * Pipelined lines, decoded together before they are answered one by one. That shares the cost of a
 * call to json-c, and lets the cache misses of finding their timers overlap.
 */
#pragma once

#include "protocol/request.h"

#define LOOKAHEAD_LINES 16

/* One serves all sessions, as it is emptied at the end of each turn. */
typedef struct Lookahead {
    Decoder decoder;
    Decoder nested; /* for the requests inside one that is being answered */
    size_t count;
    size_t next;
    Request requests[LOOKAHEAD_LINES];
} Lookahead;

/*
 * The request of `line`, which is at most DECODING_SLICE long. `following` is the input after it.
 * While the lookahead isn't empty, the calls must go through that input's lines in order.
 */
Request *lookahead_take(Lookahead *lookahead, const Client *client, Span line, Span following);

void lookahead_clear(Lookahead *lookahead);

static inline bool lookahead_is_empty(const Lookahead *lookahead) {
    return lookahead->next == lookahead->count;
}
