/* Each op reads its fields, asks the engine, and writes the members of its reply. */
#pragma once

#include "engine/amend.h"
#include "engine/engine.h"
#include "engine/listing.h"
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
    bool report_begun; /* a list or stats has written the start of its reply */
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
} Call;

Outcome op_schedule(const Call *call);
Outcome op_restore(const Call *call);
Outcome op_cancel(const Call *call);
Outcome op_reschedule(const Call *call);
Outcome op_subscribe(const Call *call);
Outcome op_unsubscribe(const Call *call);
Outcome op_ack(const Call *call);
Outcome op_retry(const Call *call);
Outcome op_extend(const Call *call);
Outcome op_list(const Call *call);
Outcome op_preview(const Call *call);
Outcome op_stats(const Call *call);

/*
 * Answers a line into `reply`, which is empty unless the last call was UNFINISHED. True when the
 * reply, or the refusal, is whole. While there is a `long_request`, the line must stay where it is.
 */
bool ops_answer(Client *client, Lookahead *lookahead, const Line *line, OpProgress *progress,
                Buffer *reply, Work *work);

/* Frees what an unanswered line holds, and starts afresh. */
void ops_reset(OpProgress *progress);

/* Refuses a line of which only the start was kept. */
void ops_refuse_long_line(Client *client, Lookahead *lookahead, Span start, Buffer *reply);

/* With this much room in `reply`, no change can be made and then fail to be reported. */
size_t ops_reply_room(Span line);
