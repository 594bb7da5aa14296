/* A client's link to a queue: how many more deliveries it has credit for, and those it holds.
 */
#pragma once

#include "engine/core/connection.h"
#include "engine/core/delivery.h"

typedef struct Subscription {
    Client *client;
    Queue *queue;
    TreapNode by_queue;
    bool is_open; /* once closed, it lasts until what it holds is settled */
    uint64_t prefetch;
    Micros lease; /* 0 for no limit */
    List held;
    uint64_t held_count;
    List in_line; /* with credit: in the queue's `with_credit`, or the client's `stalled` */
} Subscription;

static inline Subscription *subscription_at(TreapNode *by_queue) {
    return CONTAINER_OF(by_queue, Subscription, by_queue);
}

Subscription *subscription_find(const Client *client, const Queue *queue);

/* Makes it, or changes its terms. NULL when out of memory. */
Subscription *subscription_open(Client *client, Queue *queue, uint64_t prefetch, Micros lease);

/* Frees it, unless it holds something. */
void subscription_close(Subscription *subscription);

Moment subscription_lease_end(const Subscription *subscription);

/* Whether its client can be sent this timer now. If not, it is out of line until it can. */
bool subscription_has_room(Subscription *subscription, const Timer *timer);

/* Has it hold the Delivery. False, with nothing changed, when out of memory. */
bool subscription_hold(Subscription *subscription, Delivery *delivery, uint64_t receipt);

/* Takes the Delivery from its subscription, which may be freed with that. */
void subscription_release(Delivery *delivery);

/* The Delivery that the client holds under that receipt, or NULL. */
Delivery *subscriptions_find_receipt(const Client *client, uint64_t receipt);

/* The client's outlet has room again. */
void subscriptions_resume(Client *client);
