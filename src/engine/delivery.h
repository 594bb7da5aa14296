/*
 * An expiry that a queue owes, from when it happens until it is acknowledged.
 *
 *     READY ──offer──▶ LEASED ──ack──▶ (over)
 *       ▲                 │ retry, lapsed lease, lost connection
 *       └──── WAITING ◀───┴──▶ FAILED, after max_attempts
 *
 * A timer has at most one. Meanwhile the timer's own entry in the TimerQueue stands for what the
 * Delivery waits for: the lease's end, the retry's time, or `max_late`.
 */
#pragma once

#include "engine/journal.h"

typedef struct Subscription Subscription;

typedef enum DeliveryState {
    READY,
    LEASED,
    WAITING,
    FAILED,
    DELIVERY_STATE_COUNT,
} DeliveryState;

/* The part that is stored. */
typedef struct Owed {
    Expiry expiry;
    Moment wait;
    uint32_t attempts;
    uint8_t state;
    bool offered;  /* so its `due` is frozen, and `max_late` no longer applies */
    bool replaced; /* the timer's name has gone to a newer timer */
} Owed;

typedef struct Delivery {
    Owed owed;
    Timer *timer;
    List in_line; /* READY: in the queue's `ready` or `unconfirmed`; LEASED: in the holder's `held`
                   */
    Subscription *holder;
    uint64_t receipt;
    char *reason;      /* of the last retry, or NULL */
    TreapNode by_name; /* while `replaced` */
    bool cancelled;    /* its timer has ended, but a subscriber has yet to settle it */
} Delivery;

/* NULL unless the timer `owes`. */
Delivery *delivery_of(const Queue *queue, const Timer *timer);

/* One of the replaced timers' Deliveries with that name, or the one after `previous`. */
Delivery *delivery_next_replaced(const Queue *queue, Name name, const Delivery *previous);

/* Takes the expiry of a timer that is due. False, with nothing changed, when out of memory. */
bool delivery_begin(Queue *queue, Timer *timer, Work *work);

/* Gives a new timer what it owed elsewhere. A lease comes back as READY. */
Delivery *delivery_restore(Queue *queue, Timer *timer, const Owed *owed, Span reason);

/* Leaves the timer as it is, and journals nothing. */
void delivery_free(Queue *queue, Delivery *delivery);

/* Has a READY one stand for the timer's later expiries too, if any have passed. */
void delivery_fold(Queue *queue, Delivery *delivery, Work *work);

/* Before an offer: folds, and skips what is too late. False if skipped: it may then be freed, with
 * its timer. */
bool delivery_freshen(Queue *queue, Delivery *delivery, Work *work);

void delivery_lease(Queue *queue, Delivery *delivery, Moment end);
void delivery_acknowledge(Queue *queue, Delivery *delivery);

/* `wait` is NEVER for the usual back-off. */
void delivery_retry(Queue *queue, Delivery *delivery, Micros wait, Span reason);

/* Its holder went away, or sat on it for too long. */
void delivery_reclaim(Queue *queue, Delivery *delivery, bool counts_as_attempt);

/* The timer's entry has come up. */
void delivery_time_out(Queue *queue, Delivery *delivery, Work *work);

/* Offers it at `time`, instead of when it would have been. */
void delivery_wait(Queue *queue, Delivery *delivery, Moment time);

/* Files the timer's entry anew, after its next expiry has moved. */
void delivery_file(Queue *queue, Delivery *delivery);

void delivery_mark_replaced(Queue *queue, Delivery *delivery);

/* Leaves a lease to run out, outside the queue's counts and names. */
void delivery_mark_cancelled(Queue *queue, Delivery *delivery);
