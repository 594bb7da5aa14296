/*
 * The deadlines of one clock.
 *
 * A TimerQueue is a treap of lanes, ordered by when each next needs attention; its first key is
 * what a timerfd is armed for. A lane holds the deadlines of one owner, who pulls them when due. So
 * a million timers due at once, or a reader that stalls, hold up their own lane and no other.
 *
 * A lane is a treap of slots: disjoint ranges of time, each about 1/128 of its distance wide, with
 * an unsorted list of entries. Adding and removing therefore touch a small treap and one list.
 * Deadlines stay exact: a small slot is sorted when it reaches the front, and a crowded one is
 * scattered into narrower slots ahead of time, in slices.
 *
 * Entries come out by deadline, and ties in the order in which they were added. `now` only guides
 * the slots' widths, so it may jump either way. Nothing here fails: without memory for a new slot,
 * a neighbour is widened.
 */
#pragma once

#include "base/budget.h"
#include "base/treap.h"
#include "timer/timer_list.h"

typedef struct TimerSlot {
    TreapNode by_time; /* no deadline here is before its key */
    Micros latest;     /* nor after this */
    TimerList list;
    uint32_t added; /* at least as many as it holds: removals from the middle aren't counted */
    bool sorted;
    bool crowded;
    uint8_t shortcut;     /* the one that may lead here */
    TreapNode by_urgency; /* while crowded; the key is when to start scattering it */
} TimerSlot;

typedef struct TimerLane TimerLane;

typedef struct SlotShortcut {
    const TimerLane *lane;
    TimerSlot *slot;
} SlotShortcut;

/* All zeros is empty. */
typedef struct TimerQueue {
    Treap lanes;
    SlotShortcut shortcuts[UINT8_MAX + 1]; /* to slots in recent use, which spare most searches */
} TimerQueue;

struct TimerLane {
    TimerQueue *queue;
    TreapNode
        by_wake; /* in the queue while watched, unless the key is NEVER; the key may be early */
    bool watched;
    Treap slots;
    Treap crowded;
    struct {
        TimerList list; /* older than any equal deadline in a slot */
        Ref scout;      /* walks it from the other end, only to warm the cache; or 0 */
        Micros earliest;
        Micros latest;
        int width_bits;
    } scatter;
    bool lacks_memory; /* for a slot, so scattering might get nowhere */
    TimerSlot spare;   /* free while its list is empty: there is always one slot to be had */
    Budget *budget;
};

/* When the first watched lane needs attention, or NEVER. */
Micros timer_queue_next_wake(TimerQueue *queue);

/* The lane that timer_queue_next_wake has just spoken of, or NULL. */
TimerLane *timer_queue_first_lane(const TimerQueue *queue);

/* A lane that needs attention, or NULL. It is left alone from then until timer_lane_watch. */
TimerLane *timer_queue_take_lane(TimerQueue *queue, Micros now);

/* A new lane is watched. An empty one holds no memory, but must be unwatched before it goes. */
void timer_lane_init(TimerLane *lane, TimerQueue *queue, Budget *budget);
void timer_lane_watch(TimerLane *lane);
void timer_lane_unwatch(TimerLane *lane);

static inline bool timer_lane_is_empty(const TimerLane *lane) {
    return !lane->slots.first && !lane->scatter.list.head;
}

/* The entry's deadline must be set, and below NEVER. */
void timer_lane_add(TimerLane *lane, TimerEntry *entry, Micros now);
void timer_lane_remove(TimerLane *lane, TimerEntry *entry);

/* The first entry, if it is due by `now` and no preparing is needed to tell. It stays in the lane.
 */
TimerEntry *timer_lane_due(TimerLane *lane, Micros now);

/* Does a slice of the scattering that is called for by `now`. Returns its size: 0 if none is. */
unsigned timer_lane_prepare(TimerLane *lane, Micros now);

/* Visits each entry, ties in their order. The lane must not change meanwhile. */
void timer_lane_each(const TimerLane *lane, void (*visit)(TimerEntry *, void *), void *context);
