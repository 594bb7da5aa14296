/* subscribe and observe, and their opposites. */
#include "protocol/ops.h"

Outcome op_subscribe(const Call *call) {
    Request *request = call->request;
    QueueAddress address;
    int64_t prefetch = 1;
    Micros lease = DEFAULT_LEASE;
    if (!read_required_queue(request, call->client, &address) ||
        !read_integer(request, F_PREFETCH, 0, LARGEST_INTEGER, &prefetch) ||
        !read_duration(request, F_LEASE, 0, &lease) ||
        !engine_subscribe(call->client, address, (uint64_t)prefetch, lease, &request->refusal))
        return REFUSED;
    if (request_has(request, F_LEASE))
        PUT_INTEGER(call->reply, "lease_us", lease);
    return DONE;
}

Outcome op_observe(const Call *call) {
    QueueAddress address;
    return read_required_queue(call->request, call->client, &address) &&
                   engine_observe(call->client, address, &call->request->refusal)
               ? DONE
               : REFUSED;
}

static Outcome leave(const Call *call, void (*leave_queue)(Client *, QueueAddress)) {
    QueueAddress address;
    if (!read_required_queue(call->request, call->client, &address))
        return REFUSED;
    leave_queue(call->client, address);
    return DONE;
}

Outcome op_unsubscribe(const Call *call) {
    return leave(call, engine_unsubscribe);
}

Outcome op_unobserve(const Call *call) {
    return leave(call, engine_unobserve);
}
