/*
 * An expiry of a queue timer, from when it happens until it is settled, and the ways to find one.
 * Only states.h changes its state.
 *
 * A timer has at most one Delivery. Meanwhile the timer's own entry in the TimerQueue stands for
 * what the Delivery waits for: the lease's end, the retry's time, or `max_late`.
 *
 * A name leads to its newest timer, the holder. Replaced and cancelled timers of that name that
 * still have a Delivery are its predecessors, and the queue has an index of them.
 */
#pragma once

#include "engine/core/queue.h"

typedef struct Delivery {
    OwedExpiry owed;
    Timer *timer;
    List in_line; /* READY: in one of the queue's lists; LEASED: in its subscription's */
    struct Subscription *subscription; /* NULL in a lease that has lost its connection */
    union {
        uint64_t receipt;    /* LEASED */
        BatchNumber awaited; /* READY: the sync before which it may not be offered */
    };
    Micros since; /* on the wall clock: when it became READY or LEASED */
    char *reason; /* of the latest retry, or NULL */
    TreapNode in_index;
    bool is_indexed : 1;     /* among the queue's predecessors */
    bool is_inherited : 1;   /* or else, in its `inherited` */
    bool is_cancelled : 1;   /* its timer has ended, but its subscriber has yet to settle it */
    bool is_blocked : 1;     /* READY, but a predecessor is running */
    bool is_unannounced : 1; /* observers have yet to hear of it */
    bool is_restored : 1;    /* it was made from an image */
    bool is_uncounted : 1;   /* `offered` is set, but the first offer is still to come */
} Delivery;

typedef enum PredecessorKind {
    PREDECESSOR_RUNNING,
    PREDECESSOR_MERGEABLE,
    PREDECESSOR_BLOCKED, /* these two are unmergeable, and there may be any number of them */
    PREDECESSOR_OTHER,
    PREDECESSOR_KINDS,
} PredecessorKind;

/* Names are walked in this order. The bits below it hold the kind in the index's keys. */
static inline uint64_t name_rank(Name name) {
    return name.hash >> 3;
}

/* NULL unless the timer has one. */
Delivery *delivery_of(const Queue *queue, const Timer *timer);

/* A blank one, READY but in no list. NULL when out of memory. */
Delivery *delivery_new(Queue *queue, Timer *timer);
void delivery_free(Queue *queue, Delivery *delivery);

/* Hands it to another repeating timer. */
void delivery_move(Queue *queue, Delivery *delivery, Timer *successor);

/* A reason is a courtesy: without memory for it, there is none. */
void delivery_set_reason(Queue *queue, Delivery *delivery, Span reason);

/* Brings the queue's two indexes up to date with it. */
void delivery_reindex(Queue *queue, Delivery *delivery);

/* The first predecessor of that kind, or the one after `previous`. */
Delivery *predecessor_next(const Queue *queue, Name name, PredecessorKind kind,
                           const Delivery *previous);

/* The one that a holder of a name has inherited from the timer with that id, or NULL. */
Delivery *delivery_by_former_id(const Queue *queue, TimerId id);

/* The Delivery of that name that is out, or NULL. */
Delivery *name_running(const Queue *queue, Name name);

static inline Name delivery_name(const Queue *queue, const Delivery *delivery) {
    return scope_name(&queue->scope, timer_name(delivery->timer));
}

static inline bool delivery_may_have_predecessors(const Queue *queue, const Delivery *delivery) {
    return queue->predecessors.root && delivery->timer->name_length;
}

/* Whether its timer ends with it. */
static inline bool delivery_is_last(const Delivery *delivery) {
    const Timer *timer = delivery->timer;
    return !timer->has_extra || owed_is_last(&delivery->owed, timer_plan(timer));
}

/* Whether a worker of the last daemon may be running it, and still has time to say so. */
static inline bool delivery_is_reclaimable(const Queue *queue, const Delivery *delivery) {
    const Engine *engine = queue->scope.engine;
    Moment start = {engine->started + (engine->former_lead > 0 ? engine->former_lead : 0), ELAPSED};
    return elapsed_of(engine) < engine->reclaim_until && delivery->timer->id < engine->ids.first &&
           delivery->since <= moment_on(start, WALL, now_of(engine));
}

/* The image borrows from the timer. */
void timer_image(const Scope *scope, const Timer *timer, TimerImage *image);
TimerState timer_state(const Scope *scope, const Timer *timer);
bool timer_matches(const Scope *scope, const Timer *timer, const Filter *filter);
