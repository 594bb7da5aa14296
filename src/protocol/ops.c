#include "protocol/ops.h"

#include <stdlib.h>
#include <sys/param.h>

#include "engine/schedule.h"

#define REQUEST_WORK 8
#define BYTES_PER_WORK 24
#define TAG_SEARCH_LENGTH 4096

/* An id and a position for each item of a batch, which takes at least four bytes of the line. */
#define REPLY_BYTES_PER_ITEM 24

static Outcome op_ping(const Call *call) {
    (void)call;
    return DONE;
}

static const struct {
    Outcome (*run)(const Call *call);
    bool only_reads; /* so it can still be refused after it has run */
} ops[OP_COUNT] = {
    [OP_SCHEDULE] = {op_schedule, false},
    [OP_CANCEL] = {op_cancel, false},
    [OP_RESCHEDULE] = {op_reschedule, false},
    [OP_ACK] = {op_ack, false},
    [OP_RETRY] = {op_retry, false},
    [OP_EXTEND] = {op_extend, false},
    [OP_SUBSCRIBE] = {op_subscribe, false},
    [OP_UNSUBSCRIBE] = {op_unsubscribe, false},
    [OP_LIST] = {op_list, true},
    [OP_RESTORE] = {op_restore, false},
    [OP_PREVIEW] = {op_preview, true},
    [OP_STATS] = {op_stats, true},
    [OP_PING] = {op_ping, true},
};

size_t ops_reply_room(Span line) {
    return MESSAGE_OVERHEAD + MIN(line.length, MESSAGE_OVERHEAD) +
           MIN(line.length / 4, LARGEST_BATCH) * REPLY_BYTES_PER_ITEM;
}

static bool can_hold_report(const Call *call) {
    const Account *account = call->client->scope.account;
    if (call->reply->failed)
        return refuse_for_memory(&call->request->refusal);
    return buffer_length(call->reply) <= 2 * MESSAGE_OVERHEAD ||
           !account_is_overdrawn(call->engine, account) ||
           account_check_quota(call->engine, account, 0, &call->request->refusal);
}

static Outcome run(const Call *call) {
    Op op = call->request->op;
    if (buffer_length(call->reply) == 0)
        output_reply_start(call->reply, true, call->request->tag);
    Outcome outcome = ops[op].run(call);
    if (outcome == DONE)
        output_end(call->reply);
    return outcome == REFUSED || (ops[op].only_reads && !can_hold_report(call)) ? REFUSED : outcome;
}

static void refuse(Engine *engine, const Request *request, Buffer *reply) {
    buffer_truncate(reply, 0);
    output_refusal(reply, &request->refusal, request->tag);
    engine->counters[COUNT_REFUSED]++;
}

void ops_reset(OpProgress *progress) {
    if (progress->long_request) {
        decoder_finish(&progress->long_request->decoder);
        free(progress->long_request);
    }
    *progress = (OpProgress){0};
}

static bool conclude(const Call *call) {
    /* A line that found no memory is tried again: it may be the cancel that makes room. */
    if (call->request->refused && call->request->refusal.code == QUOTA_EXCEEDED) {
        AmendmentProgress amendment = call->progress->amendment;
        ops_reset(call->progress);
        call->progress->amendment = amendment;
        scope_starve(&call->client->scope);
        return false;
    }
    Outcome outcome = call->request->refused ? REFUSED : run(call);
    if (outcome == UNFINISHED)
        return false;
    if (outcome == REFUSED)
        refuse(call->engine, call->request, call->reply);
    call->engine->counters[COUNT_REQUESTS]++;
    ops_reset(call->progress);
    return true;
}

static LongRequest *long_request_new(Span line) {
    LongRequest *pending = malloc(sizeof *pending);
    if (pending && decoder_init(&pending->decoder)) {
        request_begin(&pending->request, &pending->decoder, line);
        pending->is_scanned = pending->is_bound = false;
        return pending;
    }
    if (pending)
        decoder_finish(&pending->decoder);
    free(pending);
    return NULL;
}

static void decode_slice(LongRequest *pending) {
    if (!pending->is_scanned)
        pending->is_scanned = request_scan(&pending->request, &pending->decoder);
    else
        pending->is_bound = decoder_parse(&pending->decoder);
    if (pending->is_bound)
        request_bind(&pending->request, &pending->decoder);
}

static bool answer_in_turns(Call call, Span line) {
    OpProgress *progress = call.progress;
    if (!progress->long_request && !(progress->long_request = long_request_new(line))) {
        scope_starve(&call.client->scope);
        return false;
    }
    LongRequest *pending = progress->long_request;
    call.request = &pending->request;
    if (pending->is_bound)
        return conclude(&call);
    decode_slice(pending);
    scope_wake(&call.client->scope);
    return false;
}

bool ops_answer(Client *client, Lookahead *lookahead, const Line *line, OpProgress *progress,
                Buffer *reply, Work *work) {
    Call call = {client->scope.engine, client, NULL, progress, reply, work};
    if (line->text.length > DECODING_SLICE)
        return answer_in_turns(call, line->text);
    call.request = lookahead_take(lookahead, client, line->text, line->following);
    bool is_answered = conclude(&call);
    /* Charged afterwards, so that decoding never leaves an op without work to get on with. */
    *work -= REQUEST_WORK + (Work)(line->text.length / BYTES_PER_WORK);
    return is_answered;
}

void ops_refuse_long_line(Client *client, Lookahead *lookahead, Span start, Buffer *reply) {
    Engine *engine = client->scope.engine;
    Request *request = lookahead_take(
        lookahead, client, (Span){start.bytes, MIN(start.length, TAG_SEARCH_LENGTH)}, SPAN(""));
    if (start.length > LONGEST_LINE)
        (void)REFUSE(&request->refusal, TOO_LARGE, "a request line may have at most %zu KiB",
                     LONGEST_LINE >> 10);
    else if (account_check_quota(engine, client->scope.account, 0, &request->refusal))
        refuse_for_memory(&request->refusal);
    refuse(engine, request, reply);
    engine->counters[COUNT_REQUESTS]++;
}
