/* subscribe and observe, and their opposites. */
#include "engine/core/observer.h"
#include "engine/core/subscription.h"
#include "engine/requests.h"

/* Working a queue off is how a full user makes room, so each connection gets one subscription. */
static bool subscribe(Client *client, Queue *queue, uint64_t prefetch, Micros lease,
                      Refusal *refusal) {
    bool is_free = !client->subscriptions.first || subscription_find(client, queue);
    return (is_free ||
            account_check_quota(account_of_client(client), sizeof(Subscription), refusal)) &&
           (subscription_open(client, queue, prefetch, lease) || refuse_for_memory(refusal));
}

bool engine_subscribe(Client *client, QueueAddress address, uint64_t prefetch, Micros lease,
                      Refusal *refusal) {
    Queue *queue = queue_open(client->scope.engine, address, account_of_client(client)->owner.id);
    if (!queue)
        return refuse_for_memory(refusal);
    bool is_subscribed = subscribe(client, queue, prefetch, lease, refusal);
    queue_review(queue);
    return is_subscribed;
}

void engine_unsubscribe(Client *client, QueueAddress address) {
    Queue *queue = queue_find(client->scope.engine, address);
    Subscription *subscription = queue ? subscription_find(client, queue) : NULL;
    if (!subscription)
        return;
    subscription_close(subscription);
    queue_review(queue);
}

static bool observe(Client *client, Queue *queue, Refusal *refusal) {
    if (queue->observer_count >= MOST_OBSERVERS)
        return REFUSE(refusal, QUOTA_EXCEEDED, "the queue already has %d observers",
                      MOST_OBSERVERS);
    return account_check_quota(account_of_client(client), sizeof(Observer), refusal) &&
           (observer_new(client, queue) || refuse_for_memory(refusal));
}

bool engine_observe(Client *client, QueueAddress address, Refusal *refusal) {
    Queue *queue = queue_open(client->scope.engine, address, account_of_client(client)->owner.id);
    if (!queue)
        return refuse_for_memory(refusal);
    bool is_observing = observer_find(client, queue) || observe(client, queue, refusal);
    queue_review(queue);
    return is_observing;
}

void engine_unobserve(Client *client, QueueAddress address) {
    Queue *queue = queue_find(client->scope.engine, address);
    Observer *observer = queue ? observer_find(client, queue) : NULL;
    if (!observer)
        return;
    observer_free(observer);
    queue_review(queue);
}
