/* Each op reads its fields, asks the engine, and writes the members of its reply. */
#pragma once

#include "engine/engine.h"
#include "engine/reports.h"
#include "engine/requests.h"
#include "protocol/inbox.h"
#include "protocol/lookahead.h"
#include "protocol/output.h"
#include "protocol/values.h"

/* A line that takes several turns to decode has a decoder to itself, and is decoded only once. */
typedef struct LongRequest {
    Decoder decoder;
    Request request;
    bool is_scanned;
    bool is_bound;
} LongRequest;

/* What an UNFINISHED op needs when it is called again with the same request. Zeros at first. */
typedef struct OpProgress {
    LongRequest *long_request;
    AmendmentProgress amendment;
    bool report_begun; /* a report has written the start of its reply */
    ListingPlace place;
    int64_t listed;
} OpProgress;

typedef struct Call {
    Engine *engine;
    Client *client;
    Request *request;
    OpProgress *progress;
    Buffer *reply; /* holds the reply so far */
    Work *work;
    Lookahead *lookahead;
    Span cluster_status; /* a JSON value for stats, or empty */
} Call;

#define OP_FUNCTION(id, name, traits) Outcome op_##name(const Call *call);
OPS(OP_FUNCTION)

/* Of list and history. A page ends at about this size. */
#define PAGE_BYTES ((size_t)1 << 20)
#define DEFAULT_PAGE_LIMIT 100

/*
 * Answers a line into the call's `reply`, which is empty unless the last call was UNFINISHED. True
 * when the reply, or the refusal, is whole. While there is a `long_request`, the line must stay
 * where it is.
 */
bool ops_answer(Call *call, const Line *line);

/* Frees what an unanswered line holds, and starts afresh. */
void ops_reset(OpProgress *progress);

/* Refuses a line of which only the start was kept. */
void ops_refuse_long_line(Call *call, Span start);

/* With this much room in `reply`, no change can be made and then fail to be reported. */
size_t ops_reply_room(Span line);
