#include "protocol/ops.h"

#include <stdlib.h>
#include <sys/param.h>

#define REQUEST_WORK 8
#define BYTES_PER_WORK 24
#define TAG_SEARCH_LENGTH 4096

/* An id and a position for each item of a batch, which takes at least two bytes of the line. */
#define REPLY_BYTES_PER_ITEM 24

Outcome op_ping(const Call *call) {
    (void)call;
    return DONE;
}

#define OP_ROW(id, name, traits) {op_##name, traits},
static const struct {
    Outcome (*run)(const Call *call);
    unsigned traits;
} ops[OP_COUNT] = {OPS(OP_ROW)};

size_t ops_reply_room(Span line) {
    return MESSAGE_OVERHEAD + MIN(line.length, MESSAGE_OVERHEAD) +
           MIN(line.length / 2, LARGEST_BATCH) * REPLY_BYTES_PER_ITEM;
}

static bool can_hold_report(const Call *call) {
    if (call->reply->failed)
        return refuse_for_memory(&call->request->refusal);
    return buffer_length(call->reply) <= 2 * MESSAGE_OVERHEAD ||
           !client_is_overdrawn(call->client) ||
           client_check_quota(call->client, &call->request->refusal);
}

static Outcome run(const Call *call) {
    Op op = call->request->op;
    if (buffer_length(call->reply) == 0)
        output_reply_start(call->reply, true, call->request->tag);
    Outcome outcome = ops[op].run(call);
    /* That the store fails can't wait for a commit. */
    if (((ops[op].traits & ABOUT_QUEUES) ||
         request_has_any(call->request, FIELDS(F_QUEUE, F_ALL))) &&
        !(outcome == REFUSED && call->request->refusal.code == STORAGE_FAILED))
        client_fence(call->client);
    if (outcome == DONE)
        output_end(call->reply);
    return outcome == REFUSED || ((ops[op].traits & ONLY_READS) && !can_hold_report(call))
               ? REFUSED
               : outcome;
}

static void refuse(const Call *call) {
    buffer_truncate(call->reply, 0);
    output_refusal(call->reply, &call->request->refusal, call->request->tag);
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
        client_wait_for_memory(call->client);
        return false;
    }
    Outcome outcome = call->request->refused ? REFUSED : run(call);
    if (outcome == UNFINISHED)
        return false;
    if (outcome == REFUSED)
        refuse(call);
    engine_count_request(call->engine, outcome == REFUSED);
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
        request_bind(&pending->request, &pending->decoder, OP_COUNT);
}

static bool answer_in_turns(Call *call, Span line) {
    OpProgress *progress = call->progress;
    if (!progress->long_request && !(progress->long_request = long_request_new(line))) {
        client_wait_for_memory(call->client);
        return false;
    }
    LongRequest *pending = progress->long_request;
    call->request = &pending->request;
    if (pending->is_bound)
        return conclude(call);
    decode_slice(pending);
    client_wake(call->client);
    return false;
}

bool ops_answer(Call *call, const Line *line) {
    if (line->text.length > DECODING_SLICE)
        return answer_in_turns(call, line->text);
    call->request = lookahead_take(call->lookahead, call->client, line->text, line->following);
    bool is_answered = conclude(call);
    /* Charged afterwards, so that decoding never leaves an op without work to get on with. */
    *call->work -= REQUEST_WORK + (Work)(line->text.length / BYTES_PER_WORK);
    return is_answered;
}

void ops_refuse_long_line(Call *call, Span start) {
    call->request =
        lookahead_take(call->lookahead, call->client,
                       (Span){start.bytes, MIN(start.length, TAG_SEARCH_LENGTH)}, SPAN(""));
    Refusal *refusal = &call->request->refusal;
    if (start.length > LONGEST_LINE)
        (void)REFUSE(refusal, TOO_LARGE, "a request line may have at most %zu KiB",
                     LONGEST_LINE >> 10);
    else if (client_check_quota(call->client, refusal))
        refuse_for_memory(refusal);
    refuse(call);
    engine_count_request(call->engine, true);
}
