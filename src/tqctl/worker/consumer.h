/*
 * A worker's life as a subscriber: it connects and reconnects, counts, and stops cleanly on a
 * signal.
 *
 * The daemon sends a delivery whenever the subscription's prefetch has room. So the prefetch is
 * lowered before each settlement that would otherwise make room beyond --count, and no delivery is
 * ever taken only to be handed back.
 */
#pragma once

#include "tqctl/worker/deliveries.h"
#include "tqctl/worker/keeper.h"

typedef struct Consumer Consumer;

typedef struct ConsumerOptions {
    const char *queue;
    int64_t capacity; /* the most deliveries to hold at once */
    Micros lease;
    int fd; /* for `on_readable` */
    const Keeper *keeper;
    void *context;

    /* The event lasts for the call. The delivery lasts until consumer_settle(), now or later. */
    void (*deliver)(void *context, Consumer *consumer, Delivery *delivery, const TqMessage *event);
    void (*on_first_connection)(TqClient *client); /* before it subscribes; may be NULL */
    void (*on_readable)(void *context, Consumer *consumer);
    void (*on_child)(void);               /* SIGCHLD */
    void (*on_impatience)(void *context); /* SIGQUIT, or SIGINT while already stopping */
    void (*on_lost)(void *task);          /* as in Deliveries */
    void (*on_overrun)(void *task);
} ConsumerOptions;

/* Also obeys --count, --group and --uid. */
Status consumer_run(const Arguments *arguments, const ConsumerOptions *options);

/* As deliveries_settle(). */
void consumer_settle(Consumer *consumer, Delivery *delivery, Verdict verdict, const char *reason,
                     const char *result);

/* Takes no more deliveries, and ends with this status once those held are settled. */
void consumer_stop(Consumer *consumer, Status status);
