/* A named scope that outlives connections. Once nothing refers to it, its next turn frees it. */
#pragma once

#include "engine/core/scope.h"

/* Only a queue with other settings than the defaults has one. */
typedef struct Policy {
    struct Queue *queue;
    Account *payer;
    uint64_t id;
    Settings settings;
    RateWindow window;
    List unwritten; /* in the engine's list while the window is newer than its record */
} Policy;

typedef struct Queue {
    Scope scope;
    Account *payer; /* pays for this structure */
    Policy *policy;
    BatchNumber batch; /* the last that a reply about it has to wait for */

    /* A READY Delivery is in one of these three, oldest first, unless a predecessor blocks it. */
    List ready;
    List unconfirmed;   /* until a sync */
    List reclaimable;   /* until the engine's `reclaim_until` */
    Table deliveries;   /* of plain timers, by id */
    Treap predecessors; /* see delivery.h */
    Treap inherited;    /* by `former_id` */
    size_t depth[DELIVERY_STATE_COUNT];
    size_t running; /* leases, those of cancelled timers too */
    size_t blocked_count;
    size_t unmergeable_count; /* replaced timers that no newer one may absorb */

    List with_credit;          /* subscriptions that can take more, in the order of their turns */
    size_t subscription_count; /* those that only settle what they hold, too */
    size_t subscriber_count;
    List observers;
    size_t observer_count;

    Treap runs; /* its history, by id */
    size_t run_count;

    size_t name_length;
    char name[];
} Queue;

static inline Queue *queue_of(const Scope *scope) {
    return CONTAINER_OF(scope, Queue, scope);
}

static inline QueueAddress queue_address(const Queue *queue) {
    return (QueueAddress){{queue->name, queue->name_length}, queue->scope.task.account->owner};
}

static inline const Settings *queue_settings(const Queue *queue) {
    return queue->policy ? &queue->policy->settings : &default_settings;
}

static inline const Now *now_in(const Queue *queue) {
    return now_of(queue->scope.engine);
}

static inline size_t queue_size(const Queue *queue) {
    return sizeof *queue + queue->name_length;
}

Queue *queue_find(Engine *engine, QueueAddress address);

/* Finds or makes it. In a group's queue, the uid `creator` pays. NULL when out of memory. */
Queue *queue_open(Engine *engine, QueueAddress address, uint32_t creator);

/* It must have nothing left but perhaps settings. */
void queue_free(Queue *queue);
bool queue_is_unused(const Queue *queue);

/* Sets the settings, and their record's id. False, with nothing changed, when out of memory. */
bool queue_set_policy(Queue *queue, const SettingsImage *image);
void queue_drop_policy(Queue *queue);
SettingsImage policy_image(const Policy *policy);

/* The one test of whether it may make an offer now. If only time stands in the way, it is woken
 * when that has passed. */
bool queue_may_offer(Queue *queue);
void queue_note_offer(Queue *queue);

/* After any change: puts it in line if its turn would find something to do. */
void queue_review(Queue *queue);
