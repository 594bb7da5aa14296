/*
 * The owner of a Delivery's state, and of what follows from that: the queue's lines and counts, the
 * subscriber's credit, and the timer's entry.
 *
 *     READY ──offer──▶ LEASED ──ack──▶ (over)
 *       ▲                 │ retry, lapsed lease, lost connection
 *       └──── WAITING ◀───┴──▶ FAILED, after max_attempts
 *
 * expiries.h, offers.h and runs.h decide when it changes. Their functions work on the transaction's
 * touched queue, and need a step's records reserved.
 */
#pragma once

#include "engine/core/subscription.h"
#include "engine/core/transaction.h"

/* A blank one for a timer that was due then, READY but in no line. NULL when out of memory. */
Delivery *state_new(Queue *queue, Timer *timer, Micros due);

/* Gives a new timer what it owed elsewhere. A lease comes back as READY. NULL when out of memory.
 */
Delivery *state_restore(Queue *queue, Timer *timer, const TimerImage *image);

/* Changes the state, or only when it ends. For LEASED, the subscription must hold it already. */
void state_enter(Queue *queue, Delivery *delivery, DeliveryState state, Moment wait);

/* Arms the timer's entry anew, after its next expiry has moved. */
void state_rearm(Queue *queue, Delivery *delivery);

/* When an expiry that has not been offered becomes too late, on that clock. */
Moment state_staleness(const Queue *queue, const Delivery *delivery, Clock clock);

/* Leaves a lease to run out, outside the queue's counts. */
void state_cancel_lease(Queue *queue, Delivery *delivery);

/* Frees the Delivery, and leaves its timer's entry as it is. */
void state_remove(Queue *queue, Delivery *delivery);

/* READY, but out of line */

/* A blocked one gets back in line when no other of its name is LEASED. */
void state_set_blocked(Queue *queue, Delivery *delivery, bool is_blocked);

/* One whose deadline a crash could still change is not offered until the open batch is synced. Its
 * id and deadline then identify it for good. */
void state_await_record(Queue *queue, Delivery *delivery);
bool state_awaits_sync(const Queue *queue, const Delivery *delivery);
void state_hold_until_sync(Queue *queue, Delivery *delivery);

/* Puts in line a slice of those that waited for a sync, or for workers to reclaim them. */
void states_resume(Queue *queue, Work *work);

/* Tells observers that it has expired, unless they know. */
void state_announce(Queue *queue, Delivery *delivery);

/* Whole timers */

/* Frees a timer of any scope, with all that it has. */
void timer_drop(Scope *scope, Timer *timer);

/* The same for one of the touched queue, and records its end. */
void timer_end(Transaction *transaction, Timer *timer);
