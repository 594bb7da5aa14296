/* A client's standing with a queue: what it may be offered, and what it holds. */
#pragma once

#include "engine/client.h"
#include "engine/queue.h"

#define DEFAULT_LEASE (30 * MINUTE)

struct Subscription {
    Client *client;
    Queue *queue;
    TreapNode by_queue;
    uint64_t prefetch; /* 0 after unsubscribing: it then lasts until what it holds is settled */
    Micros lease;      /* 0 for no limit */
    List held;
    uint64_t held_count;
    List in_line; /* in the queue's `hungry` or the client's `stalled`, or in neither when sated */
};

Subscription *subscription_find(const Client *client, const Queue *queue);

/* Makes it, or changes its terms. NULL when out of memory. */
Subscription *subscription_open(Client *client, Queue *queue, uint64_t prefetch, Micros lease);
void subscription_close(Subscription *subscription);

/* Sends the Delivery, unless the subscriber turns out to have no room. False when out of memory. */
bool subscription_offer(Subscription *subscription, Delivery *delivery);

/* Makes it the holder of the Delivery. False, with nothing changed, when out of memory. */
bool subscription_hold(Subscription *subscription, Delivery *delivery, uint64_t receipt,
                       Moment lease_end);

/* Takes the Delivery from its holder, which may go with it. */
void subscription_release(Delivery *delivery);

Moment subscription_lease_end(const Subscription *subscription);

/* The Delivery that the client holds under that receipt, or NULL. */
Delivery *subscriptions_find_receipt(const Client *client, uint64_t receipt);

/* The client's outlet has room again. */
void subscriptions_resume(Client *client);

/* A slice of handing back what a departing client holds. */
void subscriptions_end(Client *client, Work *work);
