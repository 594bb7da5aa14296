/*
 * The deliveries that a worker holds, over however many connections.
 *
 * A receipt ends with its connection. So a delivery is remembered until the daemon has confirmed
 * its settlement, and a new connection first reclaims all that are remembered: those still running
 * go on, and those that have finished are settled again.
 */
#pragma once

#include "base/list.h"
#include "tqctl/common/daemon.h"

typedef struct Delivery Delivery;

typedef enum Verdict {
    VERDICT_ACK,
    VERDICT_RETRY,
    VERDICT_FAIL,    /* with no retry */
    VERDICT_RELEASE, /* with no attempt counted */
    VERDICT_SKIP,    /* an ack that the history shows as skipped */
} Verdict;

/* Its owner sets the first group of fields, and reads the rest. */
typedef struct Deliveries {
    const Arguments *arguments; /* for the queue's owner */
    const char *queue;
    Micros lease;
    void (*on_lost)(void *task);    /* it could not be reclaimed, but must still be settled */
    void (*on_overrun)(void *task); /* its timer has come due again */

    List running;
    int64_t running_count; /* with the lost ones, which the daemon does not count */
    int64_t lost_count;
    List settled;    /* since the latest ping */
    List confirming; /* before it */
    Micros extend_at;

    TqClient *client; /* NULL between connections, and then the rest is zero */
    int64_t reclaiming;
    bool broken;      /* the owner is to detach it */
    bool unconfirmed; /* something was sent after the latest ping */
    bool pinging;
} Deliveries;

void deliveries_init(Deliveries *all);
/* With none running. Returns whether the daemon had confirmed every settlement. */
bool deliveries_finish(Deliveries *all);

/* Takes over a connection, and starts to reclaim. */
void deliveries_attach(Deliveries *all, TqClient *client);
void deliveries_detach(Deliveries *all);

void deliveries_subscribe(Deliveries *all, int64_t prefetch);
void deliveries_unsubscribe(Deliveries *all);

Delivery *deliveries_add(Deliveries *all, const TqMessage *event);
void delivery_set_task(Delivery *delivery, void *task);
bool delivery_is_lost(const Delivery *delivery);
/* Whether this expiry is running. */
bool deliveries_include(const Deliveries *all, int64_t id, Micros due);

/* The reason and the result, which go into the history, may be NULL. */
void deliveries_settle(Deliveries *all, Delivery *delivery, Verdict verdict, const char *reason,
                       const char *result);

/* The daemon no longer counts what is held here. A new connection agrees with it again. */
void deliveries_note_lapse(Deliveries *all);

/* These two need a connection. The first asks the daemon to confirm what has been sent. The second
 * extends leases and looks for overruns, and returns when to do so again. */
void deliveries_confirm(Deliveries *all);
Micros deliveries_tend(Deliveries *all, Micros now);
