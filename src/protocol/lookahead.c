#include "protocol/lookahead.h"

#include <sys/param.h>

#include "engine/requests.h"
#include "protocol/inbox.h"

/* Only short lines gain anything, and a longer one may need a turn to itself. */
#define LOOKAHEAD_BYTES 4096

void lookahead_clear(Lookahead *lookahead) {
    decoder_clear(&lookahead->decoder);
    lookahead->count = lookahead->next = 0;
}

static void add(Lookahead *lookahead, Span line) {
    Request *request = &lookahead->requests[lookahead->count++];
    request_begin(request, &lookahead->decoder, line);
    while (!request_scan(request, &lookahead->decoder))
        continue;
}

/* Only a guess: that all are like the first. */
static void prefetch_timers(const Lookahead *lookahead, const Client *client) {
    const Request *first = lookahead->requests;
    Field key = request_has(first, F_ID) ? F_ID : F_NAME;
    int64_t ids[LOOKAHEAD_LINES];
    Span names[LOOKAHEAD_LINES];
    size_t count = 0;
    for (const Request *request = first; request < first + lookahead->count; request++) {
        if (request->refused || !request_has(request, key))
            continue;
        if (key == F_NAME)
            names[count++] = value_text(request->values[key]);
        else
            count += value_integer(request->values[key], &ids[count]);
    }
    engine_prefetch(client, request_has(first, F_QUEUE), key == F_ID ? (TimerId *)ids : NULL, names,
                    count, first->op != OP_RESCHEDULE);
}

static void refill(Lookahead *lookahead, const Client *client, Span line, Span following) {
    lookahead_clear(lookahead);
    add(lookahead, line);
    following.length = MIN(following.length, LOOKAHEAD_BYTES - MIN(line.length, LOOKAHEAD_BYTES));
    while (lookahead->count < LOOKAHEAD_LINES && line_take(&following, &line))
        if (line.length)
            add(lookahead, line);
    while (!decoder_parse(&lookahead->decoder))
        continue;
    for (size_t i = 0; i < lookahead->count; i++)
        request_bind(&lookahead->requests[i], &lookahead->decoder, OP_COUNT);
    if (lookahead->count > 1)
        prefetch_timers(lookahead, client);
}

Request *lookahead_take(Lookahead *lookahead, const Client *client, Span line, Span following) {
    if (lookahead_is_empty(lookahead))
        refill(lookahead, client, line, following);
    return &lookahead->requests[lookahead->next++];
}
