#include <stdlib.h>

#include "calendar/duration.h"
#include "engine/lifecycle.h"
#include "engine/load.h"
#include "engine/subscription.h"
#include "protocol/handover.h"
#include "protocol/handover_format.h"

typedef struct Reading {
    Reader in;
    Protocol *protocol;
    Client *client;
    Subscription *subscription;
    Problem *problem;
} Reading;

static bool malformed(const Reading *reading) {
    problem_set(reading->problem, "it is malformed");
    return false;
}

static bool out_of_memory(const Reading *reading) {
    return problem_set(reading->problem, "out of memory");
}

static bool take_image(Reading *reading, TimerImage *image) {
    bool durable = varint_take(&reading->in);
    Change change;
    if (!change_take(&reading->in, &change))
        return malformed(reading);
    if (!record_read(reading->protocol->engine, &change, image, reading->problem))
        return false;
    image->spec.durable = durable;
    return image->queue.name.length || (reading->client && !durable && !image->spec.creator) ||
           malformed(reading);
}

static bool take_timer(Reading *reading) {
    TimerImage image;
    /* Queues come first, so no timer here can take the place of one that is held. */
    return take_image(reading, &image) &&
           (!image.queue.name.length || !reading->client || malformed(reading)) &&
           (load_timer(reading->protocol->engine, reading->client, &image) ||
            out_of_memory(reading));
}

static Session *open_session(Reading *reading) {
    int64_t key = (int64_t)(varint_take(&reading->in) & INT64_MAX);
    uid_t uid = (uid_t)varint_take(&reading->in);
    Span groups = varint_take_span(&reading->in);
    gid_t *aligned = malloc(groups.length + 1);
    if (!aligned)
        return NULL;
    memcpy(aligned, groups.bytes, groups.length);
    Session *session = session_open(
        reading->protocol, &(Credentials){uid, aligned, groups.length / sizeof(gid_t)}, key);
    free(aligned);
    return session;
}

static bool take_session(Reading *reading) {
    Reader *in = &reading->in;
    Session *session = open_session(reading);
    if (!session)
        return out_of_memory(reading);
    reading->client = session->client;
    reading->subscription = NULL;
    uint64_t flags = varint_take(in);
    session->inbox.skipping = flags & FLAG_SKIPPING;
    session->inbox.ended = flags & FLAG_INPUT_ENDED;
    session->output_is_closed = flags & FLAG_OUTPUT_CLOSED;
    buffer_append(&session->inbox.bytes, varint_take_span(in));
    buffer_append(&session->outbox.ready, varint_take_span(in));
    outbox_note_event(&session->outbox, 0);
    AmendmentProgress *progress = &session->progress.amendment;
    progress->changed = varint_take(in);
    progress->in_flight = varint_take(in);
    progress->position = varint_take(in);
    progress->horizon = varint_take(in);
    return (!session->inbox.bytes.failed && !session->outbox.ready.failed) ||
           out_of_memory(reading);
}

static bool take_subscription(Reading *reading) {
    Reader *in = &reading->in;
    Client *client = reading->client;
    QueueAddress address = {.name = varint_take_span(in)};
    address.owner.id = (uint32_t)varint_take(in);
    address.owner.is_group = varint_take(in);
    uint64_t prefetch = varint_take(in);
    uint64_t lease = varint_take(in);
    if (!client || !address.name.length || address.name.length > LONGEST_TEXT ||
        lease > DURATION_LIMIT)
        return malformed(reading);
    Queue *queue = queue_open(reading->protocol->engine, address, client->scope.account);
    reading->subscription =
        queue ? subscription_open(client, queue, prefetch, (Micros)lease) : NULL;
    return reading->subscription || out_of_memory(reading);
}

static bool can_be_held(const Subscription *subscription, const TimerImage *image) {
    const Queue *queue = subscription->queue;
    if (!image->owes || image->owed.state != LEASED ||
        queue_find(queue->scope.engine, image->queue) != queue)
        return false;
    const Timer *stored = scope_find_id(&queue->scope, image->spec.id);
    return !stored || timer_state(&queue->scope, stored) != STATE_LEASED;
}

static bool take_held(Reading *reading) {
    Subscription *subscription = reading->subscription;
    uint64_t receipt = varint_take(&reading->in);
    bool cancelled = varint_take(&reading->in);
    TimerImage image;
    if (!take_image(reading, &image))
        return false;
    if (!subscription || !can_be_held(subscription, &image))
        return malformed(reading);
    Queue *queue = subscription->queue;
    Timer *timer = load_timer(reading->protocol->engine, NULL, &image);
    bool is_held = timer && subscription_hold(subscription, delivery_of(queue, timer), receipt,
                                              image.owed.wait);
    if (timer && cancelled)
        timer_cancel(&queue->scope, timer);
    return is_held || out_of_memory(reading);
}

static bool take_item(Reading *reading) {
    switch (varint_take(&reading->in)) {
    case ITEM_TIMER:
        return take_timer(reading);
    case ITEM_SESSION:
        return take_session(reading);
    case ITEM_SUBSCRIPTION:
        return take_subscription(reading);
    case ITEM_HELD:
        return take_held(reading);
    default:
        return malformed(reading);
    }
}

static bool take_header(Reading *reading, Span handover) {
    Span body = {handover.bytes,
                 handover.length < HANDOVER_SEAL_SIZE ? 0 : handover.length - HANDOVER_SEAL_SIZE};
    reading->in = reader_of(body);
    if (!span_equal(varint_take_span(&reading->in), HANDOVER_MAGIC))
        return malformed(reading);
    uint64_t version = varint_take(&reading->in);
    if (version != HANDOVER_VERSION)
        return problem_set(reading->problem, "it has version %llu, not %d",
                           (unsigned long long)version, HANDOVER_VERSION);
    char seal[HANDOVER_SEAL_SIZE];
    handover_seal(body, seal);
    if (memcmp(seal, body.bytes + body.length, sizeof seal) != 0)
        return problem_set(reading->problem, "it is damaged or incomplete");
    return varint_take(&reading->in) == reading->protocol->engine->next_id ||
           problem_set(reading->problem, "the store has changed since it was written");
}

bool handover_read(Protocol *protocol, Span handover, Problem *problem) {
    Reading reading = {.protocol = protocol, .problem = problem};
    if (!take_header(&reading, handover))
        return false;
    while (!reader_done(&reading.in))
        if (!take_item(&reading))
            return false;
    return !reading.in.failed || malformed(&reading);
}
