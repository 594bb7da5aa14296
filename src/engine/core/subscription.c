#include "engine/core/subscription.h"

Subscription *subscription_find(const Client *client, const Queue *queue) {
    int64_t key = queue->scope.by_key.key;
    for (TreapNode *node = treap_lower_bound(&client->subscriptions, key); node && node->key == key;
         node = treap_next(node))
        if (subscription_at(node)->queue == queue)
            return subscription_at(node);
    return NULL;
}

static Subscription *subscription_new(Client *client, Queue *queue) {
    Subscription *subscription =
        budget_alloc(&account_of_client(client)->memory, sizeof *subscription);
    if (!subscription)
        return NULL;
    *subscription = (Subscription){.client = client, .queue = queue};
    list_init(&subscription->held);
    list_init(&subscription->in_line);
    treap_insert(&client->subscriptions, &subscription->by_queue, queue->scope.by_key.key);
    queue->subscription_count++;
    return subscription;
}

static void free_if_unused(Subscription *subscription) {
    Client *client = subscription->client;
    if (subscription->is_open || subscription->held_count)
        return;
    subscription->queue->subscription_count--;
    treap_remove(&client->subscriptions, &subscription->by_queue);
    budget_free(&account_of_client(client)->memory, subscription, sizeof *subscription);
}

/* To the back of the line if it has credit, and else out of it. */
static void line_up(Subscription *subscription) {
    list_remove(&subscription->in_line);
    if (subscription->held_count < subscription->prefetch)
        list_append(&subscription->queue->with_credit, &subscription->in_line);
}

static void set_terms(Subscription *subscription, bool is_open, uint64_t prefetch) {
    subscription->queue->subscriber_count += (size_t)(is_open - subscription->is_open);
    subscription->is_open = is_open;
    subscription->prefetch = prefetch;
    line_up(subscription);
}

Subscription *subscription_open(Client *client, Queue *queue, uint64_t prefetch, Micros lease) {
    Subscription *subscription = subscription_find(client, queue);
    if (!subscription && !(subscription = subscription_new(client, queue)))
        return NULL;
    subscription->lease = lease;
    set_terms(subscription, true, prefetch);
    return subscription;
}

void subscription_close(Subscription *subscription) {
    set_terms(subscription, false, 0);
    free_if_unused(subscription);
}

Moment subscription_lease_end(const Subscription *subscription) {
    const Now *now = now_of(subscription->queue->scope.engine);
    return subscription->lease ? moment_after(subscription->lease, now) : NO_MOMENT;
}

bool subscription_has_room(Subscription *subscription, const Timer *timer) {
    Client *client = subscription->client;
    if (client->departure == STAYING &&
        client->outlet->reserve(client->outlet, timer_data(timer).length))
        return true;
    list_append(&client->stalled, &subscription->in_line);
    return false;
}

bool subscription_hold(Subscription *subscription, Delivery *delivery, uint64_t receipt) {
    if (!table_insert(&subscription->client->receipts, timer_id_hash(receipt), slab_ref(delivery)))
        return false;
    delivery->subscription = subscription;
    delivery->receipt = receipt;
    list_append(&subscription->held, &delivery->in_line);
    subscription->held_count++;
    line_up(subscription);
    return true;
}

void subscription_release(Delivery *delivery) {
    Subscription *subscription = delivery->subscription;
    table_remove(&subscription->client->receipts, timer_id_hash(delivery->receipt),
                 slab_ref(delivery));
    list_remove(&delivery->in_line);
    delivery->subscription = NULL;
    delivery->receipt = 0;
    subscription->held_count--;
    if (!list_linked(&subscription->in_line))
        line_up(subscription);
    free_if_unused(subscription);
}

Delivery *subscriptions_find_receipt(const Client *client, uint64_t receipt) {
    uint32_t hash = timer_id_hash(receipt);
    for (TableEntry *entry = table_seek(&client->receipts, hash); entry->hash == hash; entry++) {
        Delivery *delivery = slab_at(entry->ref);
        if (delivery->receipt == receipt)
            return delivery;
    }
    return NULL;
}

void subscriptions_resume(Client *client) {
    for (Subscription *stalled; (stalled = LIST_FIRST(&client->stalled, Subscription, in_line));) {
        line_up(stalled);
        queue_review(stalled->queue);
    }
}
