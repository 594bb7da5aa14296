/* A client that is told what happens in a queue. It delays nobody: without room, it loses events.
 */
#pragma once

#include "engine/core/connection.h"
#include "engine/core/delivery.h"

typedef struct Observer {
    Client *client;
    Queue *queue;
    TreapNode by_queue;
    List in_queue;
    List in_client; /* while `dropped` is not 0 */
    uint64_t dropped;
} Observer;

static inline Observer *observer_at(TreapNode *by_queue) {
    return CONTAINER_OF(by_queue, Observer, by_queue);
}

Observer *observer_find(const Client *client, const Queue *queue);

/* NULL when out of memory. */
Observer *observer_new(Client *client, Queue *queue);
void observer_free(Observer *observer);

void observer_drop(Observer *observer, uint64_t count);
void observers_tell(Queue *queue, const Delivery *delivery, EventKind what, Span reason);

/* The client's outlet has room again: reports what its observers have lost. */
void observers_resume(Client *client);
