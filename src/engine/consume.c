#include "engine/consume.h"

#include "engine/engine.h"
#include "engine/record.h"

/* Looking through more subscriptions than this for each stale receipt would be slow. */
#define MOST_QUEUES_CHECKED 16

bool engine_subscribe(Client *client, QueueAddress address, uint64_t prefetch, Micros lease,
                      Refusal *refusal) {
    Engine *engine = client->scope.engine;
    Queue *queue = queue_open(engine, address, client->scope.account);
    if (!queue)
        return refuse_for_memory(refusal);
    /* Working a queue off is how a full user makes room, so each connection gets one subscription.
     */
    bool is_free = !client->subscriptions.first || subscription_find(client, queue);
    bool subscribed =
        (is_free ||
         account_check_quota(engine, client->scope.account, sizeof(Subscription), refusal)) &&
        (subscription_open(client, queue, prefetch, lease) || refuse_for_memory(refusal));
    queue_review(queue);
    return subscribed;
}

void engine_unsubscribe(Client *client, QueueAddress address) {
    Queue *queue = queue_find(client->scope.engine, address);
    Subscription *subscription = queue ? subscription_find(client, queue) : NULL;
    if (!subscription)
        return;
    subscription_close(subscription);
    queue_review(queue);
}

/* A stale receipt may be one of any queue that the client takes from. */
static void await_subscribed_queues(Client *client) {
    TreapNode *node = client->subscriptions.first;
    for (int checked = 0; node && checked < MOST_QUEUES_CHECKED; node = treap_next(node), checked++)
        journal_await(client, CONTAINER_OF(node, Subscription, by_queue)->queue);
    if (node)
        journal_await_all(client);
}

static bool settle(Client *client, const Settlement *settlement, Delivery *delivery) {
    Queue *queue = delivery->holder->queue;
    if (settlement->kind == EXTEND) {
        delivery_lease(queue, delivery, subscription_lease_end(delivery->holder));
        return true;
    }
    bool is_durable = delivery->timer->durable;
    bool counts = settlement->kind == ACK || !delivery->cancelled;
    if (settlement->kind == ACK)
        delivery_acknowledge(queue, delivery);
    else
        delivery_retry(queue, delivery, settlement->wait, settlement->reason);
    if (is_durable)
        journal_await(client, queue);
    queue_review(queue);
    return counts;
}

/* False if the client has to wait, for memory or for the disk. */
static bool make_room_for_records(Client *client, const Settlement *settlement) {
    size_t size = 0;
    for (size_t i = 0; i < settlement->count && settlement->kind != EXTEND; i++) {
        const Delivery *delivery = subscriptions_find_receipt(client, settlement->receipts[i]);
        if (!delivery || !delivery->timer->durable)
            continue;
        /* Retries and repeating timers could otherwise fill the journal of a stuck disk for ever.
         */
        if (journal_push_back(client,
                              scope_payer(&delivery->holder->queue->scope, delivery->timer)))
            return false;
        size += settlement->kind == ACK && timer_is_over(delivery->timer) ? CHANGE_OVERHEAD
                                                                          : RECORD_OVERHEAD;
    }
    if (size == 0 || journal_reserve(client->scope.engine, size))
        return true;
    scope_starve(&client->scope);
    return false;
}

Outcome engine_settle(Client *client, const Settlement *settlement, uint64_t *settled) {
    if (!make_room_for_records(client, settlement))
        return UNFINISHED;
    *settled = 0;
    for (size_t i = 0; i < settlement->count; i++) {
        Delivery *delivery = subscriptions_find_receipt(client, settlement->receipts[i]);
        *settled += delivery && settle(client, settlement, delivery);
    }
    if (*settled < settlement->count && settlement->kind != EXTEND)
        await_subscribed_queues(client);
    return DONE;
}
