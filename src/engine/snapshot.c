/*
 * In the notation of docs/store.md, the queues' snapshot is `u` next id and items, and a client's
 * is `u` key, `u` uid, `t` groups and items. Items end with a 0, and each is its kind followed by:
 *
 *     object        u durable, a put record
 *     subscription  t queue, u owner, u open, u prefetch, u lease
 *     held          u receipt, u cancelled, and then as an object; the last subscription's
 *     observer      t queue, u owner, u dropped
 */
#include "engine/snapshot.h"

#include <stdlib.h>

#include "calendar/duration.h"
#include "engine/client.h"
#include "engine/core/history.h"
#include "engine/core/lifecycle.h"
#include "engine/core/loading.h"
#include "engine/core/observer.h"

typedef enum Item {
    ITEM_END,
    ITEM_OBJECT,
    ITEM_SUBSCRIPTION,
    ITEM_HELD,
    ITEM_OBSERVER,
} Item;

/* Writing */

typedef struct Writing {
    Buffer *out;
    const Scope *scope;
} Writing;

static void put_address(Buffer *out, Item item, const Queue *queue) {
    buffer_put_number(out, item);
    buffer_put_text(out, queue_address(queue).name);
    buffer_put_number(out, owner_key(queue_address(queue).owner));
}

/* The store has a durable timer, but maybe not its latest attempts, nor that it has expired: its
 * observers would hear of that twice. */
static void put_timer(const Writing *writing, const Timer *timer) {
    TimerImage image;
    timer_image(writing->scope, timer, &image);
    bool is_observed = image.has_delivery && queue_of(writing->scope)->observer_count;
    if (timer->durable && !image.owed.offered && !image.owed.expiry.missed && !is_observed)
        return;
    buffer_put_number(writing->out, ITEM_OBJECT);
    buffer_put_number(writing->out, timer->durable);
    record_write_timer(writing->out, CHANGE_PUT, &image);
}

static void put_if_pending(TimerEntry *entry, void *writing) {
    if (!timer_of(entry)->has_delivery)
        put_timer(writing, timer_of(entry));
}

/* By lanes, so that ties keep their order. */
static void put_pending_timers(Writing *writing) {
    const Scope *scope = writing->scope;
    for (Clock clock = 0; clock < CLOCK_COUNT && scope->durable_count < scope->ids.count; clock++)
        timer_lane_each(&scope->lanes[clock].lane, put_if_pending, writing);
}

static void put_run(Buffer *out, const Run *run) {
    if (!run || run->is_stored)
        return;
    RunImage image = run_image(run);
    buffer_put_number(out, ITEM_OBJECT);
    buffer_put_number(out, false);
    record_write_run(out, &image);
}

/* What only a walk finds: deliveries that are in no line, and runs that only a pin keeps. */
static void put_scattered(const Writing *writing, const Timer *timer) {
    const Delivery *delivery = delivery_of(queue_of(writing->scope), timer);
    const Attachments *pins = attachments_of(timer);
    if (delivery && (delivery->owed.state != READY || delivery->is_blocked) &&
        !(delivery->subscription && delivery->subscription->client->outlet))
        put_timer(writing, timer);
    if (pins && pins->latest_run && !pins->latest_run->is_recent)
        put_run(writing->out, pins->latest_run);
    if (pins && pins->latest_failure != pins->latest_run && pins->latest_failure &&
        !pins->latest_failure->is_recent)
        put_run(writing->out, pins->latest_failure);
}

static void put_queue(Buffer *out, const Queue *queue) {
    const Scope *scope = &queue->scope;
    const List *lines[] = {&queue->reclaimable, &queue->ready, &queue->unconfirmed, NULL};
    Writing writing = {out, scope};
    for (size_t i = 0; lines[i]; i++)
        LIST_FOR_EACH (link, lines[i])
            put_timer(&writing, CONTAINER_OF(link, Delivery, in_line)->timer);
    put_pending_timers(&writing);
    for (TreapNode *node = queue->runs.first; node; node = treap_next(node))
        put_run(out, run_at(node));
    if (!queue->running && !queue->depth[WAITING] && !queue->depth[FAILED] &&
        scope->durable_count == scope->ids.count)
        return;
    uint64_t cursor = 0;
    for (const Timer *timer; (timer = scope_walk(scope, &cursor));)
        put_scattered(&writing, timer);
}

void engine_snapshot(Engine *engine, Buffer *out) {
    buffer_put_number(out, engine->ids.next);
    for (TreapNode *node = engine->scopes.first; node; node = treap_next(node))
        if (scope_at(node)->is_queue)
            put_queue(out, queue_of(scope_at(node)));
    buffer_put_number(out, ITEM_END);
}

static void put_held(Buffer *out, const Queue *queue, const Delivery *delivery) {
    TimerImage image;
    timer_image(&queue->scope, delivery->timer, &image);
    /* A cancelled timer has left the store, and its name may be another's by now. */
    image.owed.replaced |= delivery->is_cancelled;
    buffer_put_number(out, ITEM_HELD);
    buffer_put_number(out, delivery->receipt);
    buffer_put_number(out, delivery->is_cancelled);
    buffer_put_number(out, image.spec.durable && !delivery->is_cancelled);
    record_write_timer(out, CHANGE_PUT, &image);
}

static void put_subscription(Buffer *out, const Subscription *subscription) {
    put_address(out, ITEM_SUBSCRIPTION, subscription->queue);
    buffer_put_number(out, subscription->is_open);
    buffer_put_number(out, subscription->prefetch);
    buffer_put_number(out, (uint64_t)subscription->lease);
    LIST_FOR_EACH (link, &subscription->held)
        put_held(out, subscription->queue, CONTAINER_OF(link, Delivery, in_line));
}

void client_snapshot(const Client *client, Buffer *out) {
    buffer_put_number(out, (uint64_t)client->scope.by_key.key);
    buffer_put_number(out, client_uid(client));
    buffer_put_text(out,
                    (Span){(const char *)client->identity, client->group_count * sizeof(gid_t)});
    put_pending_timers(&(Writing){out, &client->scope});
    for (TreapNode *node = client->subscriptions.first; node; node = treap_next(node))
        put_subscription(out, subscription_at(node));
    for (TreapNode *node = client->observers.first; node; node = treap_next(node)) {
        put_address(out, ITEM_OBSERVER, observer_at(node)->queue);
        buffer_put_number(out, observer_at(node)->dropped);
    }
    buffer_put_number(out, ITEM_END);
}

/* Reading */

typedef struct Reading {
    Engine *engine;
    Reader *in;
    Problem *problem;
    Client *client; /* NULL in the queues' snapshot */
    Subscription *subscription;
    bool is_open; /* the subscription is to stay so */
} Reading;

static bool malformed(const Reading *reading) {
    problem_set(reading->problem, "it is malformed");
    return false;
}

static bool out_of_memory(const Reading *reading) {
    problem_set(reading->problem, "out of memory");
    return false;
}

static bool take_object(Reading *reading) {
    bool is_durable = varint_take(reading->in);
    Change change;
    if (!change_take(reading->in, &change))
        return malformed(reading);
    return load_object(reading->engine, reading->client, &change, is_durable, reading->problem);
}

static bool take_queue(Reading *reading, Queue **queue) {
    QueueAddress address = {.name = varint_take_span(reading->in)};
    uint64_t owner = varint_take(reading->in);
    address.owner = (Owner){(uint32_t)(owner >> 1), owner & 1};
    if (!reading->client || !address.name.length || address.name.length > LONGEST_TEXT)
        return malformed(reading);
    *queue = queue_open(reading->engine, address, client_uid(reading->client));
    return *queue || out_of_memory(reading);
}

/* One that was closed is open until it has what it holds. */
static void finish_subscription(Reading *reading) {
    if (reading->subscription && !reading->is_open)
        subscription_close(reading->subscription);
    reading->subscription = NULL;
}

static bool take_subscription(Reading *reading) {
    Queue *queue;
    finish_subscription(reading);
    if (!take_queue(reading, &queue))
        return false;
    reading->is_open = varint_take(reading->in);
    uint64_t prefetch = varint_take(reading->in);
    uint64_t lease = varint_take(reading->in);
    if (lease > DURATION_LIMIT)
        return malformed(reading);
    reading->subscription = subscription_open(reading->client, queue, prefetch, (Micros)lease);
    return reading->subscription || out_of_memory(reading);
}

static bool take_observer(Reading *reading) {
    Queue *queue;
    if (!take_queue(reading, &queue))
        return false;
    Observer *observer = observer_new(reading->client, queue);
    if (observer)
        observer_drop(observer, varint_take(reading->in) & LARGEST_INTEGER);
    return observer || out_of_memory(reading);
}

static bool can_be_held(const Subscription *subscription, const TimerImage *image) {
    const Queue *queue = subscription->queue;
    if (!image->has_delivery || image->owed.state != LEASED ||
        queue_find(queue->scope.engine, image->queue) != queue)
        return false;
    const Timer *stored = scope_find_id(&queue->scope, image->spec.id);
    return !stored || timer_state(&queue->scope, stored) != STATE_LEASED;
}

static bool take_held(Reading *reading) {
    Subscription *subscription = reading->subscription;
    uint64_t receipt = varint_take(reading->in);
    bool is_cancelled = varint_take(reading->in);
    bool is_durable = varint_take(reading->in) && !is_cancelled;
    Change change;
    StoredTimer stored;
    if (!subscription || !change_take(reading->in, &change))
        return malformed(reading);
    if (!load_image(reading->engine, &change, &stored, reading->problem))
        return false;
    if (!can_be_held(subscription, &stored.image))
        return malformed(reading);
    stored.image.spec.durable = is_durable;
    Queue *queue = subscription->queue;
    Timer *timer = load_timer(reading->engine, NULL, &stored.image);
    Delivery *delivery = timer ? delivery_of(queue, timer) : NULL;
    bool is_held = delivery && subscription_hold(subscription, delivery, receipt);
    if (is_held) {
        state_enter(queue, delivery, LEASED, stored.image.owed.wait);
        delivery->since = stored.image.started;
    }
    /* It is not durable, so this records nothing. */
    if (timer && is_cancelled)
        timer_cancel(NULL, &queue->scope, timer);
    return is_held || out_of_memory(reading);
}

static bool take_items(Reading *reading) {
    static bool (*const takers[])(Reading *) = {[ITEM_OBJECT] = take_object,
                                                [ITEM_SUBSCRIPTION] = take_subscription,
                                                [ITEM_HELD] = take_held,
                                                [ITEM_OBSERVER] = take_observer};
    for (uint64_t item; (item = varint_take(reading->in)) != ITEM_END;)
        if (!(item <= ITEM_OBSERVER ? takers[item](reading) : malformed(reading)))
            return false;
    finish_subscription(reading);
    return !reading->in->failed || malformed(reading);
}

bool engine_resume(Engine *engine, Reader *in, Problem *problem) {
    if (varint_take(in) != engine->ids.next)
        return problem_set(problem, "the store has changed since it was written");
    return take_items(&(Reading){.engine = engine, .in = in, .problem = problem});
}

static Client *take_client(Engine *engine, Reader *in) {
    int64_t key = (int64_t)(varint_take(in) & INT64_MAX);
    uid_t uid = (uid_t)varint_take(in);
    Span groups = varint_take_span(in);
    gid_t *aligned = malloc(groups.length + 1);
    if (!aligned)
        return NULL;
    memcpy(aligned, groups.bytes, groups.length);
    Credentials credentials = {
        .uid = uid, .groups = aligned, .group_count = groups.length / sizeof(gid_t)};
    Client *client = client_new(engine, &credentials);
    free(aligned);
    if (client) {
        treap_remove(&engine->scopes, &client->scope.by_key);
        treap_insert(&engine->scopes, &client->scope.by_key, key);
    }
    return client;
}

Client *client_resume_from(Engine *engine, Reader *in, Problem *problem) {
    Reading reading = {.engine = engine, .in = in, .problem = problem};
    reading.client = take_client(engine, in);
    if (reading.client ? take_items(&reading) : out_of_memory(&reading))
        return reading.client;
    if (reading.client)
        client_close(reading.client);
    return NULL;
}
