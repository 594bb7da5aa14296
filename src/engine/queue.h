/* A named scope that outlives connections. It exists while anything refers to it. */
#pragma once

#include "engine/delivery.h"
#include "engine/journal.h"

typedef struct QueueAddress {
    Span name;
    Owner owner;
} QueueAddress;

struct Queue {
    Scope scope;
    Account *founder; /* pays for this structure */
    Table deliveries; /* by their timer's id */
    Treap replaced;   /* Deliveries of timers whose name has gone to a newer one, by its hash */
    List ready;       /* Deliveries, oldest first */
    List unconfirmed; /* ready, but not to be offered before the next sync */
    List hungry;      /* subscriptions that can take more, in the order of their turns */
    size_t depth[DELIVERY_STATE_COUNT];
    size_t subscription_count; /* those that only settle what they hold, too */
    size_t subscriber_count;
    BatchNumber batch;
    List in_journal;
    size_t name_length;
    char name[];
};

static inline Queue *queue_of(const Scope *scope) {
    return CONTAINER_OF(scope, Queue, scope);
}

static inline QueueAddress queue_address(const Queue *queue) {
    return (QueueAddress){{queue->name, queue->name_length}, queue->scope.account->owner};
}

Queue *queue_find(Engine *engine, QueueAddress address);

/* Finds or makes it. NULL when out of memory. The caller ends with queue_review. */
Queue *queue_open(Engine *engine, QueueAddress address, Account *founder);

/* After a change: puts the queue in line if it can offer something, and frees it if it is unused.
 */
void queue_review(Queue *queue);

/* With all its timers. It must have no subscriptions. */
void queue_free(Queue *queue);

void queue_take_turn(Queue *queue);
