#include "timer/timer_queue.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/list.h"

#define DISTANCE_BITS 7 /* a new slot is 2^-7 of its distance wide */
#define SMALL_SLOT 32   /* up to this many entries are sorted in one step */
#define SCATTER_SLICE 64
#define MAX_SCATTER_BITS 6

/* Scattering starts this long before a slot is due: several times what the work takes. */
#define SCATTER_LEAD MILLISECOND
#define SCATTER_LEAD_PER_ENTRY 2

static TimerSlot *slot_of(TreapNode *node) {
    return node ? CONTAINER_OF(node, TimerSlot, by_time) : NULL;
}

static int floor_log2(uint64_t value) {
    return 63 - __builtin_clzll(value | 1);
}

static void set_wake(TimerLane *lane, Micros wake) {
    if (lane->by_wake.key != NEVER)
        treap_remove(&lane->queue->lanes, &lane->by_wake);
    lane->by_wake.key = NEVER;
    if (wake != NEVER)
        treap_insert(&lane->queue->lanes, &lane->by_wake, wake);
}

static void wake_by(TimerLane *lane, Micros time) {
    if (time < lane->by_wake.key && lane->watched)
        set_wake(lane, time);
}

/* Slots */

static TimerSlot *slot_open(TimerLane *lane, Micros deadline) {
    TimerSlot *slot =
        lane->spare.list.head ? budget_alloc(lane->budget, sizeof *slot) : &lane->spare;
    if (!slot) {
        lane->lacks_memory = true;
        return NULL;
    }
    *slot = (TimerSlot){.latest = deadline, .sorted = true};
    treap_insert(&lane->slots, &slot->by_time, deadline);
    return slot;
}

static void slot_clear_crowded(TimerLane *lane, TimerSlot *slot) {
    if (slot->crowded)
        treap_remove(&lane->crowded, &slot->by_urgency);
    slot->crowded = false;
}

static void slot_mark_crowded(TimerLane *lane, TimerSlot *slot) {
    Micros start = slot->by_time.key - SCATTER_LEAD - (Micros)slot->added * SCATTER_LEAD_PER_ENTRY;
    slot_clear_crowded(lane, slot);
    slot->crowded = true;
    treap_insert(&lane->crowded, &slot->by_urgency, start);
    wake_by(lane, start);
}

static void slot_drop_shortcut(TimerLane *lane, const TimerSlot *slot) {
    SlotShortcut *shortcut = &lane->queue->shortcuts[slot->shortcut];
    if (shortcut->slot == slot)
        *shortcut = (SlotShortcut){0};
}

static void slot_close(TimerLane *lane, TimerSlot *slot) {
    slot_drop_shortcut(lane, slot);
    slot_clear_crowded(lane, slot);
    treap_remove(&lane->slots, &slot->by_time);
    slot->list = (TimerList){0};
    if (slot != &lane->spare)
        budget_free(lane->budget, slot, sizeof *slot);
}

static void slot_sort(TimerLane *lane, TimerSlot *slot) {
    timer_list_sort(&slot->list);
    slot->sorted = true;
    slot_clear_crowded(lane, slot);
}

/* A crowd with a single deadline is left to itself: it never needs sorting. */
static bool slot_may_widen(const TimerSlot *slot, Micros far_edge, Micros deadline,
                           int width_bits) {
    return far_edge >> width_bits == deadline >> width_bits &&
           (slot->added <= SMALL_SLOT || slot->by_time.key != slot->latest);
}

static TimerSlot *slot_search(TimerLane *lane, Micros deadline, int width_bits) {
    TreapGap gap = treap_locate(&lane->slots, deadline);
    TimerSlot *before = slot_of(gap.before);
    TimerSlot *after = slot_of(gap.after);
    if (before && (deadline <= before->latest ||
                   slot_may_widen(before, before->by_time.key, deadline, width_bits)))
        return before;
    if (after && slot_may_widen(after, after->latest, deadline, width_bits))
        return after;
    TimerSlot *opened = slot_open(lane, deadline);
    return opened ? opened : before ? before : after;
}

static inline TimerSlot *slot_for(TimerLane *lane, Micros deadline, int width_bits) {
    uint8_t index = (uint8_t)(deadline >> width_bits);
    SlotShortcut *shortcut = &lane->queue->shortcuts[index];
    if (shortcut->lane == lane && deadline >= shortcut->slot->by_time.key &&
        deadline <= shortcut->slot->latest)
        return shortcut->slot;
    TimerSlot *slot = slot_search(lane, deadline, width_bits);
    slot_drop_shortcut(lane, slot);
    slot->shortcut = index;
    *shortcut = (SlotShortcut){lane, slot};
    return slot;
}

static inline void slot_count_in(TimerLane *lane, TimerSlot *slot, Micros deadline, bool in_order) {
    slot->sorted &= in_order;
    slot->by_time.key = MIN(slot->by_time.key, deadline);
    slot->latest = MAX(slot->latest, deadline);
    slot->added += slot->added < UINT32_MAX;
    bool doubled = (slot->added & (slot->added - 1)) == 0;
    if (slot->added > SMALL_SLOT && !slot->sorted && (!slot->crowded || doubled))
        slot_mark_crowded(lane, slot);
}

/* The first slot, sorted unless it is crowded. */
static TimerSlot *front_slot(TimerLane *lane) {
    TimerSlot *slot = slot_of(lane->slots.first);
    if (slot && !slot->sorted && !slot->crowded)
        slot_sort(lane, slot);
    return slot;
}

/* Scattering */

static void scatter_begin(TimerLane *lane, TimerSlot *slot) {
    int pieces_bits = MIN(floor_log2(slot->added) - 3, MAX_SCATTER_BITS);
    int range_bits = floor_log2((uint64_t)(slot->latest - slot->by_time.key));
    lane->scatter.list = slot->list;
    lane->scatter.scout = slot->list.head;
    lane->scatter.earliest = slot->by_time.key;
    lane->scatter.latest = slot->latest;
    lane->scatter.width_bits = MAX(range_bits - MAX(pieces_bits, 1), 0);
    slot_close(lane, slot);
}

/* Following a list is one cache miss after another. Two walkers wait for theirs together. */
static void advance_scout(TimerLane *lane, Ref taken) {
    Ref scout = lane->scatter.scout;
    lane->scatter.scout = scout && scout != taken ? timer_entry_at(scout)->next : 0;
}

/* From the back of the old list to the fronts of the new ones, which keeps ties in order. */
static void scatter_one(TimerLane *lane) {
    Ref ref = lane->scatter.list.tail;
    TimerEntry *entry = timer_entry_at(ref);
    timer_list_remove(&lane->scatter.list, entry);
    advance_scout(lane, ref);
    TimerSlot *slot = slot_for(lane, entry->deadline, lane->scatter.width_bits);
    timer_list_prepend(&slot->list, entry, ref);
    slot_count_in(lane, slot, entry->deadline, entry->deadline <= slot->by_time.key);
}

static TimerSlot *slot_to_scatter(TimerLane *lane, Micros now) {
    TimerSlot *front = slot_of(lane->slots.first);
    if (front && front->crowded && front->by_time.key <= now)
        return front;
    TreapNode *urgent = lane->crowded.first;
    return urgent && urgent->key <= now ? CONTAINER_OF(urgent, TimerSlot, by_urgency) : NULL;
}

unsigned timer_lane_prepare(TimerLane *lane, Micros now) {
    if (!lane->scatter.list.head) {
        TimerSlot *slot = slot_to_scatter(lane, now);
        if (!slot)
            return 0;
        if (lane->lacks_memory) {
            lane->lacks_memory = false;
            slot_sort(lane, slot);
            return SCATTER_SLICE;
        }
        scatter_begin(lane, slot);
    }
    unsigned moved = 0;
    for (; moved < SCATTER_SLICE && lane->scatter.list.tail; moved++)
        scatter_one(lane);
    return moved;
}

/* Lanes */

void timer_lane_init(TimerLane *lane, TimerQueue *queue, Budget *budget) {
    *lane = (TimerLane){.queue = queue, .by_wake.key = NEVER, .watched = true, .budget = budget};
}

void timer_lane_add(TimerLane *lane, TimerEntry *entry, Micros now) {
    Micros deadline = entry->deadline;
    assert(deadline != NEVER);
    int width_bits = MAX(floor_log2((uint64_t)llabs(deadline - now)) - DISTANCE_BITS, 4);
    /* A wide slot in the range being scattered would gather it all up again. */
    if (lane->scatter.list.head && deadline >= lane->scatter.earliest &&
        deadline <= lane->scatter.latest)
        width_bits = lane->scatter.width_bits;
    TimerSlot *slot = slot_for(lane, deadline, width_bits);
    timer_list_append(&slot->list, entry, slab_ref(entry));
    slot_count_in(lane, slot, deadline, deadline >= slot->latest);
    wake_by(lane, deadline);
}

static bool is_an_end(const TimerList *list, const TimerEntry *entry) {
    return list->head &&
           (timer_entry_at(list->head) == entry || timer_entry_at(list->tail) == entry);
}

void timer_lane_remove(TimerLane *lane, TimerEntry *entry) {
    if (lane->scatter.scout && timer_entry_at(lane->scatter.scout) == entry)
        lane->scatter.scout = 0;
    /* An entry in the middle leaves any list's ends alone, whichever list is named. */
    if ((entry->previous && entry->next) || is_an_end(&lane->scatter.list, entry)) {
        timer_list_remove(&lane->scatter.list, entry);
        return;
    }
    TimerSlot *slot = slot_of(lane->slots.first);
    if (entry->deadline > slot->latest)
        slot = slot_of(treap_locate(&lane->slots, entry->deadline).before);
    timer_list_remove(&slot->list, entry);
    slot->added--;
    if (!slot->list.head)
        slot_close(lane, slot);
}

TimerEntry *timer_lane_due(TimerLane *lane, Micros now) {
    if (!lane->slots.first || lane->slots.first->key > now)
        return NULL;
    const TimerSlot *slot = front_slot(lane);
    TimerEntry *entry = timer_entry_at(slot->list.head);
    bool overtaken = lane->scatter.list.head && entry->deadline >= lane->scatter.earliest;
    return slot->sorted && !overtaken && entry->deadline <= now ? entry : NULL;
}

static Micros lane_wake(TimerLane *lane) {
    if (lane->scatter.list.head)
        return INT64_MIN;
    const TimerSlot *slot = front_slot(lane);
    if (!slot)
        return NEVER;
    Micros wake = slot->sorted ? timer_entry_at(slot->list.head)->deadline : slot->by_time.key;
    return lane->crowded.first ? MIN(wake, lane->crowded.first->key) : wake;
}

void timer_lane_watch(TimerLane *lane) {
    if (!lane->watched)
        set_wake(lane, lane_wake(lane));
    lane->watched = true;
}

void timer_lane_unwatch(TimerLane *lane) {
    set_wake(lane, NEVER);
    lane->watched = false;
}

static void visit_list(const TimerList *list, void (*visit)(TimerEntry *, void *), void *context) {
    for (Ref ref = list->head; ref; ref = timer_entry_at(ref)->next)
        visit(timer_entry_at(ref), context);
}

void timer_lane_each(const TimerLane *lane, void (*visit)(TimerEntry *, void *), void *context) {
    visit_list(&lane->scatter.list, visit, context);
    for (TreapNode *node = lane->slots.first; node; node = treap_next(node))
        visit_list(&slot_of(node)->list, visit, context);
}

/* The queue */

TimerLane *timer_queue_first_lane(const TimerQueue *queue) {
    return queue->lanes.first ? CONTAINER_OF(queue->lanes.first, TimerLane, by_wake) : NULL;
}

/* A removal leaves its lane's key early. That is put right here, and only for the first lane. */
Micros timer_queue_next_wake(TimerQueue *queue) {
    for (TimerLane *lane; (lane = timer_queue_first_lane(queue));) {
        Micros wake = lane_wake(lane);
        if (wake == lane->by_wake.key)
            return wake;
        set_wake(lane, wake);
    }
    return NEVER;
}

TimerLane *timer_queue_take_lane(TimerQueue *queue, Micros now) {
    TimerLane *lane = timer_queue_first_lane(queue);
    if (!lane || lane->by_wake.key > now)
        return NULL;
    timer_lane_unwatch(lane);
    return lane;
}
