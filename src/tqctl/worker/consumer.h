/*
 * The life of a subscriber, for watch and work: it subscribes, extends leases, reconnects, counts,
 * and stops cleanly on SIGTERM or SIGINT.
 *
 * The daemon sends a delivery whenever the subscription's prefetch has room. So the prefetch is
 * lowered before each settlement that would otherwise make room beyond --count, and no delivery is
 * ever taken only to be handed back.
 *
 * A delivery outlives its connection as an orphan. The daemon will offer it again, and it cannot be
 * settled, but it takes up capacity until its command has finished with it.
 */
#pragma once

#include "tqctl/common/daemon.h"

typedef struct Consumer Consumer;
typedef struct Delivery Delivery;

/* All but `deliver` may be NULL. */
typedef struct ConsumerHooks {
    /* The event lasts for the call. The delivery lasts until consumer_settle(), now or later. */
    void (*deliver)(void *context, Consumer *consumer, Delivery *delivery, const TqMessage *event);
    void (*on_child)(void *context, Consumer *consumer); /* SIGCHLD */
    void (*on_impatience)(void *context);                /* SIGINT while already stopping */
} ConsumerHooks;

/* Consumes the queue of the first operand, holding up to `capacity` deliveries at once. */
Status consumer_run(const Arguments *arguments, int64_t capacity, const ConsumerHooks *hooks,
                    void *context);

/* Acknowledges, or with a reason hands back to be retried. */
void consumer_settle(Consumer *consumer, Delivery *delivery, const char *reason);

/* Takes no more deliveries, and ends with this status once those held are settled. */
void consumer_stop(Consumer *consumer, Status status);
