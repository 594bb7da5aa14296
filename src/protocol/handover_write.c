#include <endian.h>

#include "engine/record.h"
#include "engine/subscription.h"
#include "protocol/handover.h"
#include "protocol/handover_format.h"

typedef struct Writing {
    Buffer *out;
    const Scope *scope;
} Writing;

static void put_number(Buffer *out, uint64_t value) {
    char *tail = buffer_tail(out, VARINT_MAX);
    if (tail)
        buffer_commit(out, varint_put(tail, value));
}

static void put_text(Buffer *out, Span text) {
    put_number(out, text.length);
    buffer_append(out, text);
}

static void put_image(Buffer *out, const TimerImage *image) {
    put_number(out, image->spec.durable);
    record_write(out, CHANGE_PUT, image);
}

/* The store has a durable timer, but maybe not its latest attempts. */
static void put_timer(const Writing *writing, const Timer *timer) {
    TimerImage image;
    image_take(writing->scope, timer, &image);
    if (timer->durable && !image.owed.offered)
        return;
    put_number(writing->out, ITEM_TIMER);
    put_image(writing->out, &image);
}

static void put_if_pending(TimerEntry *entry, void *writing) {
    if (!timer_of(entry)->owes)
        put_timer(writing, timer_of(entry));
}

/* By lanes, so that ties keep their order. */
static void put_pending_timers(Writing *writing) {
    const Scope *scope = writing->scope;
    for (Clock clock = 0; clock < CLOCK_COUNT && scope->durable_count < scope->ids.count; clock++)
        timer_lane_each(&scope->lanes[clock].lane, put_if_pending, writing);
}

static bool is_held_by_a_session(const Delivery *delivery) {
    return delivery->holder && delivery->holder->client->outlet;
}

static void put_queue(Buffer *out, Queue *queue) {
    Writing writing = {out, &queue->scope};
    list_splice_front(&queue->ready, &queue->unconfirmed);
    LIST_FOR_EACH (link, &queue->ready)
        put_timer(&writing, CONTAINER_OF(link, Delivery, in_line)->timer);
    put_pending_timers(&writing);
    if (queue->deliveries.count == queue->depth[READY])
        return;
    uint64_t cursor = 0;
    for (const Timer *timer; (timer = scope_walk(&queue->scope, &cursor));) {
        const Delivery *delivery = delivery_of(queue, timer);
        if (delivery && delivery->owed.state != READY && !is_held_by_a_session(delivery))
            put_timer(&writing, timer);
    }
}

static void put_held(Buffer *out, const Queue *queue, const Delivery *delivery) {
    TimerImage image;
    image_take(&queue->scope, delivery->timer, &image);
    /* A cancelled timer has left the store, and its name may be another's by now. */
    if (delivery->cancelled) {
        image.spec.name = SPAN("");
        image.spec.durable = false;
    }
    put_number(out, ITEM_HELD);
    put_number(out, delivery->receipt);
    put_number(out, delivery->cancelled);
    put_image(out, &image);
}

static void put_subscription(Buffer *out, const Subscription *subscription) {
    QueueAddress address = queue_address(subscription->queue);
    put_number(out, ITEM_SUBSCRIPTION);
    put_text(out, address.name);
    put_number(out, address.owner.id);
    put_number(out, address.owner.is_group);
    put_number(out, subscription->prefetch);
    put_number(out, (uint64_t)subscription->lease);
    LIST_FOR_EACH (link, &subscription->held)
        put_held(out, subscription->queue, CONTAINER_OF(link, Delivery, in_line));
}

/* Nothing waits for the disk any more. A list or stats that is half done will start again. */
static void put_output(Buffer *out, const Session *session) {
    Span last_reply = session->reply_is_whole ? buffer_span(&session->reply) : SPAN("");
    put_number(out, outbox_length(&session->outbox) + last_reply.length);
    buffer_append(out, buffer_span(&session->outbox.ready));
    buffer_append(out, buffer_span(&session->outbox.held));
    buffer_append(out, last_reply);
}

static void put_session(Buffer *out, const Session *session) {
    const Client *client = session->client;
    const AmendmentProgress *progress = &session->progress.amendment;
    put_number(out, ITEM_SESSION);
    put_number(out, (uint64_t)client->scope.by_key.key);
    put_number(out, client_uid(client));
    put_text(out, (Span){(const char *)client->groups, client->group_count * sizeof(gid_t)});
    put_number(out, (session->inbox.skipping ? FLAG_SKIPPING : 0) |
                        (session->inbox.ended ? FLAG_INPUT_ENDED : 0) |
                        (session->output_is_closed ? FLAG_OUTPUT_CLOSED : 0));
    put_text(out, buffer_span(&session->inbox.bytes));
    put_output(out, session);
    put_number(out, progress->changed);
    put_number(out, progress->in_flight);
    put_number(out, progress->position);
    put_number(out, progress->horizon);
    put_pending_timers(&(Writing){out, &client->scope});
    for (TreapNode *node = client->subscriptions.first; node; node = treap_next(node))
        put_subscription(out, CONTAINER_OF(node, Subscription, by_queue));
}

void handover_seal(Span body, char seal[HANDOVER_SEAL_SIZE]) {
    uint64_t checksum = htole64(siphash((SipKey){{0}}, body));
    memcpy(seal, &checksum, HANDOVER_SEAL_SIZE);
}

bool handover_write(Protocol *protocol, Buffer *out) {
    put_text(out, HANDOVER_MAGIC);
    put_number(out, HANDOVER_VERSION);
    put_number(out, protocol->engine->next_id);
    for (TreapNode *node = protocol->engine->scopes.first; node; node = treap_next(node)) {
        Scope *scope = CONTAINER_OF(node, Scope, by_key);
        if (scope->is_queue)
            put_queue(out, queue_of(scope));
    }
    LIST_FOR_EACH (link, &protocol->sessions)
        put_session(out, CONTAINER_OF(link, Session, link));
    char seal[HANDOVER_SEAL_SIZE];
    handover_seal(buffer_span(out), seal);
    buffer_append(out, (Span){seal, sizeof seal});
    return !out->failed;
}
