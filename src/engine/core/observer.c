#include "engine/core/observer.h"

Observer *observer_find(const Client *client, const Queue *queue) {
    int64_t key = queue->scope.by_key.key;
    for (TreapNode *node = treap_lower_bound(&client->observers, key); node && node->key == key;
         node = treap_next(node))
        if (observer_at(node)->queue == queue)
            return observer_at(node);
    return NULL;
}

Observer *observer_new(Client *client, Queue *queue) {
    Observer *observer = budget_alloc(&account_of_client(client)->memory, sizeof *observer);
    if (!observer)
        return NULL;
    *observer = (Observer){.client = client, .queue = queue};
    list_init(&observer->in_queue);
    list_init(&observer->in_client);
    list_append(&queue->observers, &observer->in_queue);
    treap_insert(&client->observers, &observer->by_queue, queue->scope.by_key.key);
    /* From now on, a repeating timer that nobody takes must wake for each of its expiries. */
    if (queue->observer_count++ == 0 && queue->depth[READY])
        scope_rearm(&queue->scope, false);
    return observer;
}

void observer_free(Observer *observer) {
    observer->queue->observer_count--;
    list_remove(&observer->in_queue);
    list_remove(&observer->in_client);
    treap_remove(&observer->client->observers, &observer->by_queue);
    budget_free(&account_of_client(observer->client)->memory, observer, sizeof *observer);
}

void observer_drop(Observer *observer, uint64_t count) {
    observer->dropped += count;
    if (observer->dropped)
        list_append(&observer->client->lagging, &observer->in_client);
}

static bool tell(Observer *observer, Event *event) {
    Outlet *outlet = observer->client->outlet;
    if (!outlet || !outlet->reserve(outlet, event->data.length))
        return false;
    event->queue = queue_address(observer->queue);
    event->dropped = observer->dropped;
    outlet->observe(outlet, event);
    observer->dropped = 0;
    list_remove(&observer->in_client);
    return true;
}

void observers_tell(Queue *queue, const Delivery *delivery, EventKind what, Span reason) {
    if (!queue->observer_count)
        return;
    Event event = event_of(&queue->scope, delivery->timer, delivery->owed.expiry);
    event.what = what;
    event.attempt = delivery->owed.attempts;
    event.reason = reason;
    if (what != EXPIRED && what != OFFERED)
        event.data = SPAN("");
    LIST_FOR_EACH (link, &queue->observers) {
        Observer *observer = CONTAINER_OF(link, Observer, in_queue);
        if (!tell(observer, &event))
            observer_drop(observer, 1);
    }
}

void observers_resume(Client *client) {
    Observer *observer;
    while ((observer = LIST_FIRST(&client->lagging, Observer, in_client)) &&
           tell(observer, &(Event){.what = DROPPED}))
        continue;
}
