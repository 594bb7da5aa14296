#include "engine/subscription.h"

#include <stdlib.h>

#include "engine/engine.h"

#define RECLAIM_WORK 5

static Subscription *subscription_of(TreapNode *node) {
    return CONTAINER_OF(node, Subscription, by_queue);
}

Subscription *subscription_find(const Client *client, const Queue *queue) {
    int64_t key = queue->scope.by_key.key;
    for (TreapNode *node = treap_lower_bound(&client->subscriptions, key); node && node->key == key;
         node = treap_next(node))
        if (subscription_of(node)->queue == queue)
            return subscription_of(node);
    return NULL;
}

static void subscription_free(Subscription *subscription) {
    Client *client = subscription->client;
    subscription->queue->subscription_count--;
    treap_remove(&client->subscriptions, &subscription->by_queue);
    budget_refund(&client->scope.account->memory, sizeof *subscription);
    free(subscription);
}

/* Puts it in or out of line after a change, and frees it if it is spent. */
static void review(Subscription *subscription) {
    if (subscription->held_count >= subscription->prefetch)
        list_remove(&subscription->in_line);
    else if (!list_linked(&subscription->in_line))
        list_append(&subscription->queue->hungry, &subscription->in_line);
    if (!subscription->prefetch && !subscription->held_count)
        subscription_free(subscription);
}

static void set_prefetch(Subscription *subscription, uint64_t prefetch) {
    subscription->queue->subscriber_count +=
        (size_t)((prefetch > 0) - (subscription->prefetch > 0));
    subscription->prefetch = prefetch;
}

Subscription *subscription_open(Client *client, Queue *queue, uint64_t prefetch, Micros lease) {
    Subscription *subscription = subscription_find(client, queue);
    if (!subscription) {
        subscription = malloc(sizeof *subscription);
        if (!subscription)
            return NULL;
        *subscription = (Subscription){.client = client, .queue = queue};
        list_init(&subscription->held);
        list_init(&subscription->in_line);
        treap_insert(&client->subscriptions, &subscription->by_queue, queue->scope.by_key.key);
        budget_charge(&client->scope.account->memory, sizeof *subscription);
        queue->subscription_count++;
    }
    subscription->lease = lease;
    set_prefetch(subscription, prefetch);
    list_remove(&subscription->in_line);
    if (subscription->held_count < prefetch)
        list_append(&queue->hungry, &subscription->in_line);
    return subscription;
}

void subscription_close(Subscription *subscription) {
    set_prefetch(subscription, 0);
    review(subscription);
}

Moment subscription_lease_end(const Subscription *subscription) {
    const Now *now = engine_now(subscription->queue->scope.engine);
    return subscription->lease ? moment_after(subscription->lease, now) : NO_MOMENT;
}

bool subscription_hold(Subscription *subscription, Delivery *delivery, uint64_t receipt,
                       Moment lease_end) {
    if (!table_insert(&subscription->client->receipts, timer_id_hash(receipt), slab_ref(delivery)))
        return false;
    delivery->holder = subscription;
    delivery->receipt = receipt;
    list_append(&subscription->held, &delivery->in_line);
    delivery_lease(subscription->queue, delivery, lease_end);
    /* To the back of the line, if it wants more. */
    list_remove(&subscription->in_line);
    if (++subscription->held_count < subscription->prefetch)
        list_append(&subscription->queue->hungry, &subscription->in_line);
    return true;
}

bool subscription_offer(Subscription *subscription, Delivery *delivery) {
    Client *client = subscription->client;
    Queue *queue = subscription->queue;
    if (client->departure != STAYING || !client->outlet->reserve(client->outlet, delivery->timer)) {
        list_append(&client->stalled, &subscription->in_line);
        return true;
    }
    if (!subscription_hold(subscription, delivery, queue->scope.engine->next_id++,
                           subscription_lease_end(subscription)))
        return false;
    Owed *owed = &delivery->owed;
    Event event = {
        .timer = delivery->timer,
        .expiry = owed->expiry,
        .queue = queue,
        .receipt = delivery->receipt,
        .attempt = ++owed->attempts,
    };
    client_send(client, event, !owed->offered);
    owed->offered = true;
    journal_progress(queue, delivery->timer, EVENTUALLY);
    return true;
}

void subscription_release(Delivery *delivery) {
    Subscription *subscription = delivery->holder;
    table_remove(&subscription->client->receipts, timer_id_hash(delivery->receipt),
                 slab_ref(delivery));
    list_remove(&delivery->in_line);
    delivery->holder = NULL;
    subscription->held_count--;
    review(subscription);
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
        list_append(&stalled->queue->hungry, &stalled->in_line);
        queue_review(stalled->queue);
    }
}

void subscriptions_end(Client *client, Work *work) {
    for (TreapNode *first; *work > 0 && (first = treap_lower_bound(&client->subscriptions, 0));
         *work -= RECLAIM_WORK) {
        Subscription *subscription = subscription_of(first);
        Queue *queue = subscription->queue;
        if (list_empty(&subscription->held))
            subscription_close(subscription);
        else
            delivery_reclaim(queue, CONTAINER_OF(subscription->held.next, Delivery, in_line),
                             client->departure == GONE);
        queue_review(queue);
    }
    if (client->subscriptions.first)
        scope_wake(&client->scope);
}
