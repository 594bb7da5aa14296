/*
 * Every change of a Delivery's state.
 *
 *     READY ──offer──▶ LEASED ──ack──▶ (over)
 *       ▲                 │ retry, lapsed lease, lost connection
 *       └──── WAITING ◀───┴──▶ FAILED, after max_attempts
 *
 * Of all the deliveries of one name, at most one is LEASED, and the READY and WAITING ones merge
 * into the newest.
 *
 * Those that take a transaction work on its touched queue, and need a step's records reserved.
 * Unless it says otherwise, each may free the Delivery with its timer, and their namesakes.
 */
#pragma once

#include "engine/core/subscription.h"
#include "engine/core/transaction.h"
#include "engine/requests.h"

/* Takes the expiry of a timer that is due. The holder of a name stays. False, with nothing changed,
 * when out of memory. */
bool transition_expire(Transaction *transaction, Timer *timer, Work *work);

/* Gives a repeating timer that has no Delivery an extra expiry. Fails and frees as above. */
bool transition_add_extra(Transaction *transaction, Timer *timer);

/* Has a READY one stand for the timer's later expiries too, if any have passed. Frees nothing. */
void transition_fold(Transaction *transaction, Delivery *delivery, Work *work);

/* Offers the queue's first READY one to its first subscriber, or finds why it can't be offered and
 * deals with that. False when out of memory. */
bool transition_offer(Transaction *transaction, Work *work);

/* The one place where a run ends. */
void transition_end_run(Transaction *transaction, Delivery *delivery, Verdict verdict);

/* The timer's entry has come up. */
void transition_time_out(Transaction *transaction, Delivery *delivery, Work *work);

/* Its holder's connection is lost. */
void transition_abandon(Transaction *transaction, Delivery *delivery);

/* Whether a worker can be running the timer's expiry with this deadline, and no other of its name. */
bool transition_can_reclaim(const Queue *queue, const Delivery *delivery, Micros due);

/* If so, and it has no holder, makes a subscriber that. Frees nothing. False when out of memory. */
bool transition_reclaim(Transaction *transaction, Delivery *delivery, Subscription *subscription,
                        Micros due);

/* Its timer has lost its name to a newer one. */
void transition_supersede(Transaction *transaction, Delivery *delivery);

/* A repeating timer is declared again: `heir` takes over its Delivery, if it has one. */
void transition_inherit(Queue *queue, Timer *timer, Timer *heir);

/* The rest record and free nothing. */

/* Gives a new timer what it owed elsewhere. A lease comes back as READY. NULL when out of memory.
 */
Delivery *transition_restore(Queue *queue, Timer *timer, const TimerImage *image);

/* For a Delivery that has a holder: starts its lease, or moves the end. */
void transition_lease(Queue *queue, Delivery *delivery, Moment end);

/* Offers it at `time`, instead of when it would have been. */
void transition_wait(Queue *queue, Delivery *delivery, Moment time);

/* A READY one whose deadline a crash could still change is not offered until the next batch is
 * synced. Its id and deadline then identify it for good. */
void transition_await_record(Queue *queue, Delivery *delivery);

/* Files the timer's entry anew, after its next expiry has moved. */
void transition_refile(Queue *queue, Delivery *delivery);

/* Leaves a lease to run out, outside the queue's counts. */
void transition_cancel_lease(Queue *queue, Delivery *delivery);

/* Puts in line a slice of the deliveries that waited for a sync, or for workers to reclaim them. */
void transitions_resume(Queue *queue, Work *work);

/* Frees the Delivery, and leaves its timer unfiled or as it was. */
void transition_remove(Queue *queue, Delivery *delivery);

/* Frees a timer of any scope, with all that it has. */
void timer_drop(Scope *scope, Timer *timer);
