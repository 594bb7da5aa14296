/* subscribe and unsubscribe; ack, retry and extend. */
#include <sys/param.h>

#include "engine/consume.h"
#include "engine/schedule.h"
#include "protocol/ops.h"

static bool read_required_queue(const Call *call, QueueAddress *address) {
    return require_one_of(call->request, BIT(F_QUEUE)) &&
           read_queue(call->request, call->client, address);
}

Outcome op_subscribe(const Call *call) {
    Request *request = call->request;
    QueueAddress address;
    int64_t prefetch = 1;
    Micros lease = DEFAULT_LEASE;
    bool subscribed =
        read_required_queue(call, &address) &&
        read_integer(request, F_PREFETCH, 1, LARGEST_INTEGER, &prefetch) &&
        read_duration(request, F_LEASE, 0, &lease) &&
        engine_subscribe(call->client, address, (uint64_t)prefetch, lease, &request->refusal);
    return subscribed ? DONE : REFUSED;
}

Outcome op_unsubscribe(const Call *call) {
    QueueAddress address;
    if (!read_required_queue(call, &address))
        return REFUSED;
    engine_unsubscribe(call->client, address);
    return DONE;
}

static Outcome settle(const Call *call, SettlementKind kind, Span key) {
    Request *request = call->request;
    uint64_t receipts[LARGEST_BATCH];
    Settlement settlement = {.kind = kind, .receipts = receipts, .wait = NEVER, .reason = SPAN("")};
    if (!require_one_of(request, BIT(F_RECEIPT) | BIT(F_RECEIPTS)) ||
        !read_serials(request, F_RECEIPT, F_RECEIPTS, receipts, &settlement.count) ||
        !read_duration(request, F_AFTER, INT64_MIN, &settlement.wait) ||
        !read_text(request, F_REASON, &settlement.reason))
        return REFUSED;
    settlement.wait = MAX(settlement.wait, 0);
    uint64_t settled;
    if (engine_settle(call->client, &settlement, &settled) != DONE)
        return UNFINISHED;
    *call->work -= 4 * (Work)settlement.count;
    buffer_append(call->reply, key);
    json_write_integer(call->reply, (int64_t)settled);
    return DONE;
}

Outcome op_ack(const Call *call) {
    return settle(call, ACK, KEY("acked"));
}

Outcome op_retry(const Call *call) {
    return settle(call, RETRY, KEY("retried"));
}

Outcome op_extend(const Call *call) {
    return settle(call, EXTEND, KEY("extended"));
}
