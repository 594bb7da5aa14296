/* What the holder of a delivery asks for: ack, retry, fail, release, extend and reclaim. */
#include <sys/param.h>

#include "protocol/order.h"

#define RECEIPT_WORK 4
#define FOLLOWER_WORK 12

/* `then` */

typedef struct Followers {
    size_t count;
    Request requests[LARGEST_THEN];
    ScheduleOrder orders[LARGEST_THEN];
    Span names[LARGEST_THEN];
    Moment times[LARGEST_THEN];
} Followers;

static bool scan_followers(const Call *call, Followers *then) {
    Decoder *decoder = &call->lookahead->nested;
    JsonScan scan = json_scan_array(call->request->values[F_THEN].source);
    decoder_clear(decoder);
    then->count = 0;
    for (JsonMember item; json_scan_next(&scan, &item); then->count++) {
        if (then->count == LARGEST_THEN)
            return REFUSE(&call->request->refusal, TOO_LARGE, "\"then\" takes at most %d requests",
                          LARGEST_THEN);
        request_begin(&then->requests[then->count], decoder, item.value);
        while (!request_scan(&then->requests[then->count], decoder))
            continue;
    }
    while (!decoder_parse(decoder))
        continue;
    return true;
}

static bool read_follower(const Call *call, Followers *then, size_t index) {
    Request *request = call->request;
    request_bind(request, &call->lookahead->nested, OP_SCHEDULE);
    if (request->refused)
        return false;
    if (request->op != OP_SCHEDULE || request_has_any(request, FIELDS(F_NAMES, F_PAYLOADS)))
        return REFUSE(&request->refusal, BAD_REQUEST, "each request must schedule one timer");
    return require_one_of(request, FIELDS(F_QUEUE)) &&
           order_read(call, &then->orders[index], &then->names[index], NULL, &then->times[index]);
}

static bool read_followers(const Call *call, Followers *then) {
    if (!allow_one_of(call->request, FIELDS(F_RECEIPTS, F_THEN)) || !scan_followers(call, then))
        return false;
    Call inner = *call;
    for (size_t i = 0; i < then->count; i++) {
        inner.request = &then->requests[i];
        if (read_follower(&inner, then, i))
            continue;
        const Refusal *cause = &inner.request->refusal;
        (void)REFUSE(&call->request->refusal, cause->code, "\"then\": %.400s", cause->problem.text);
        return blame_item(call->request, i);
    }
    return true;
}

/* Ending a run */

static Outcome settle(const Call *call, EventKind outcome, Span key, Followers *then) {
    Request *request = call->request;
    char room[LONGEST_TEXT];
    uint64_t receipts[LARGEST_BATCH];
    Settlement settlement = {
        .ending = {outcome, NEVER, read_reason(request, room), read_result(request)},
        .receipts = receipts,
        .then_count = then ? then->count : 0,
        .then = then ? then->orders : NULL,
    };
    Micros *wait = &settlement.ending.wait;
    if (!require_one_of(request, FIELDS(F_RECEIPT, F_RECEIPTS)) ||
        !read_serials(request, F_RECEIPT, F_RECEIPTS, receipts, &settlement.count) ||
        !read_duration(request, F_AFTER, INT64_MIN, wait))
        return REFUSED;
    *wait = MAX(*wait, 0);
    uint64_t settled;
    ScheduleResult scheduled;
    Outcome result =
        engine_settle(call->client, &settlement, &settled, &scheduled, &request->refusal);
    *call->work -= (Work)(RECEIPT_WORK * settlement.count + FOLLOWER_WORK * settlement.then_count);
    if (result != DONE)
        return result;
    buffer_append(call->reply, key);
    json_write_integer(call->reply, (int64_t)settled);
    if (then)
        order_write_ids(call->reply, &scheduled);
    return DONE;
}

/* Not inlined, so that a plain ack doesn't pay for its large frame. */
__attribute__((noinline)) static Outcome ack_and_schedule(const Call *call, EventKind outcome) {
    Followers then;
    return read_followers(call, &then) ? settle(call, outcome, KEY("acked"), &then) : REFUSED;
}

Outcome op_ack(const Call *call) {
    EventKind outcome = read_flag(call->request, F_SKIPPED, false) ? SKIPPED : ACKED;
    return request_has(call->request, F_THEN) ? ack_and_schedule(call, outcome)
                                              : settle(call, outcome, KEY("acked"), NULL);
}

Outcome op_retry(const Call *call) {
    return settle(call, RETRIED, KEY("retried"), NULL);
}

Outcome op_fail(const Call *call) {
    return settle(call, GIVEN_UP, KEY("failed"), NULL);
}

Outcome op_release(const Call *call) {
    return settle(call, RELEASED, KEY("released"), NULL);
}

/* Going on */

Outcome op_extend(const Call *call) {
    int64_t receipt = 0;
    if (!require_one_of(call->request, FIELDS(F_RECEIPT)) ||
        !read_integer(call->request, F_RECEIPT, 1, LARGEST_INTEGER, &receipt))
        return REFUSED;
    PUT_INTEGER(call->reply, "extended", engine_extend(call->client, (uint64_t)receipt));
    return DONE;
}

Outcome op_reclaim(const Call *call) {
    Request *request = call->request;
    Claim claim;
    int64_t id = 0;
    if (!read_required_queue(request, call->client, &claim.queue) ||
        !require_one_of(request, FIELDS(F_ID)) || !require_one_of(request, FIELDS(F_DUE_US)) ||
        !read_integer(request, F_ID, 1, LARGEST_INTEGER, &id) ||
        !read_integer(request, F_DUE_US, INSTANT_FIRST, LARGEST_INTEGER, &claim.due))
        return REFUSED;
    claim.id = (TimerId)id;
    uint64_t receipt;
    Outcome outcome = engine_reclaim(call->client, &claim, &receipt, &request->refusal);
    if (outcome == DONE) {
        PUT_INTEGER(call->reply, "reclaimed", receipt != 0);
        PUT_INTEGER_IF_SET(call->reply, "receipt", receipt);
    }
    return outcome;
}
