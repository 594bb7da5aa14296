/* How a run begins. Of all the deliveries of one name, at most one is LEASED. */
#pragma once

#include "engine/core/states.h"

/* Offers the queue's first READY Delivery to its first subscriber, or finds why it can't be offered
 * and deals with that. False when out of memory. */
bool offer_next(Transaction *transaction, Work *work);

/* Whether a worker can be running the timer's expiry with this deadline, and no other of its name.
 */
bool offer_can_reclaim(const Queue *queue, const Delivery *delivery, Micros due);

/* If so, and no subscriber holds it, gives it to this one. Frees nothing. False when out of memory.
 */
bool offer_reclaim(Transaction *transaction, Delivery *delivery, Subscription *subscription,
                   Micros due);
