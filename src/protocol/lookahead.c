#include "protocol/lookahead.h"

#include <sys/param.h>

#include "engine/engine.h"
#include "engine/queue.h"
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

/* Only a guess: that all go to the first one's scope, and that a queue is the one used last. */
static void prefetch_timers(const Lookahead *lookahead, const Client *client) {
    const Queue *queue = client->scope.engine->recent_queue;
    const Scope *scope =
        queue && request_has(lookahead->requests, F_QUEUE) ? &queue->scope : &client->scope;
    Field key = request_has(lookahead->requests, F_ID) ? F_ID : F_NAME;
    uint32_t hashes[LOOKAHEAD_LINES];
    size_t count = 0;
    for (const Request *request = lookahead->requests;
         request < lookahead->requests + lookahead->count; request++) {
        if (request->refused || !request_has(request, key))
            continue;
        int64_t id;
        if (key == F_NAME)
            hashes[count++] = table_hash(scope_name(scope, value_text(request->values[key])).hash);
        else if (value_integer(request->values[key], &id))
            hashes[count++] = timer_id_hash((TimerId)id);
    }
    scope_prefetch_timers(scope, key == F_ID ? &scope->ids : &scope->names, hashes, count,
                          lookahead->requests->op != OP_RESCHEDULE);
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
        request_bind(&lookahead->requests[i], &lookahead->decoder);
    if (lookahead->count > 1)
        prefetch_timers(lookahead, client);
}

Request *lookahead_take(Lookahead *lookahead, const Client *client, Span line, Span following) {
    if (lookahead_is_empty(lookahead))
        refill(lookahead, client, line, following);
    return &lookahead->requests[lookahead->next++];
}
