#include "timer/timer_queue.h"

#include "base/dice.h"
#include "support/suite.h"

enum {
    LANE_COUNT = 3,
    ITEM_COUNT = 1500
};

typedef struct Item {
    TimerEntry entry;
    int lane;
    uint64_t serial; /* of its adding; 0 while it is in no lane */
} Item;

typedef struct Rig {
    Dice dice;
    TimerQueue queue;
    TimerLane lanes[LANE_COUNT];
    Budget budget;
    Item *items[ITEM_COUNT];
    Micros now;
    Micros crowd; /* around which many deadlines gather */
    uint64_t serial;
    int taken;
} Rig;

/* The model: a search of all the items. `lane` -1 is any lane. */
static const Item *earliest(const Rig *rig, int lane) {
    const Item *best = NULL;
    for (int i = 0; i < ITEM_COUNT; i++) {
        const Item *item = rig->items[i];
        if (!item->serial || (lane >= 0 && item->lane != lane))
            continue;
        if (!best || item->entry.deadline < best->entry.deadline ||
            (item->entry.deadline == best->entry.deadline && item->serial < best->serial))
            best = item;
    }
    return best;
}

static void remove_item(Rig *rig, Item *item) {
    if (item->serial)
        timer_lane_remove(&rig->lanes[item->lane], &item->entry);
    item->serial = 0;
}

static Micros random_deadline(Rig *rig) {
    switch (dice_below(&rig->dice, 6)) {
    case 0:
        return rig->now + dice_magnitude(&rig->dice, 40);
    case 1:
        return rig->now - dice_magnitude(&rig->dice, 20);
    case 2:
        return rig->crowd + dice_below(&rig->dice, 3);
    default:
        return rig->crowd + dice_below(&rig->dice, 40) * dice_magnitude(&rig->dice, 8);
    }
}

static void add_item(Rig *rig, Item *item) {
    remove_item(rig, item);
    item->lane = dice_one_in(&rig->dice, 4) ? dice_below(&rig->dice, LANE_COUNT) : 0;
    item->entry.deadline = random_deadline(rig);
    item->serial = ++rig->serial;
    timer_lane_add(&rig->lanes[item->lane], &item->entry, rig->now);
}

/* Stops early at random, so that lanes change in the middle of their scattering. */
static void serve(Rig *rig, TimerLane *lane, int steps) {
    int index = (int)(lane - rig->lanes);
    for (; steps > 0; steps--) {
        Item *item = (Item *)timer_lane_due(lane, rig->now);
        const Item *expected = earliest(rig, index);
        if (item) {
            REQUIRE(item == expected, "an entry came out of order");
            REQUIRE(item->entry.deadline <= rig->now, "an entry came out early");
            remove_item(rig, item);
            rig->taken++;
        } else if (!timer_lane_prepare(lane, rig->now)) {
            REQUIRE(!expected || expected->entry.deadline > rig->now, "a due entry was held back");
            break;
        }
    }
    timer_lane_watch(lane);
}

static void move_clock(Rig *rig) {
    if (dice_one_in(&rig->dice, 4))
        rig->now -= dice_magnitude(&rig->dice, 30);
    else if (rig->now < rig->crowd)
        rig->now += (rig->crowd - rig->now) / 2 + dice_below(&rig->dice, 3000);
    else
        rig->crowd = rig->now + dice_magnitude(&rig->dice, 34);
}

static void take_step(Rig *rig) {
    Item *item = rig->items[dice_below(&rig->dice, ITEM_COUNT)];
    int choice = dice_below(&rig->dice, 100);
    TimerLane *lane;
    if (choice < 75)
        add_item(rig, item);
    else if (choice < 85)
        remove_item(rig, item);
    else if (choice < 86)
        move_clock(rig);
    else if ((lane = timer_queue_take_lane(&rig->queue, rig->now)))
        serve(rig, lane, 1 + dice_below(&rig->dice, 4));
    const Item *first = choice % 4 ? NULL : earliest(rig, -1);
    REQUIRE(!first || timer_queue_next_wake(&rig->queue) <= first->entry.deadline,
            "the queue would wake too late");
}

static Budget entries;
static const int seeds[] = {1, 2, 3, 4, 5, 6, 7, 8};

TEST_EACH(a_timer_queue_agrees_with_a_plain_search, seeds) {
    Rig *rig = suite_alloc(sizeof *rig);
    rig->dice.state = (uint64_t)seeds[_i];
    rig->crowd = HOUR;
    for (int i = 0; i < LANE_COUNT; i++)
        timer_lane_init(&rig->lanes[i], &rig->queue, &rig->budget);
    for (int i = 0; i < ITEM_COUNT; i++)
        *(rig->items[i] = budget_alloc(&entries, sizeof(Item))) = (Item){0};
    for (int step = 0; step < 20000; step++)
        take_step(rig);
    for (Micros wake; (wake = timer_queue_next_wake(&rig->queue)) != NEVER;) {
        rig->now = wake > rig->now ? wake : rig->now;
        serve(rig, timer_queue_take_lane(&rig->queue, rig->now), 100);
    }
    ck_assert_ptr_null(earliest(rig, -1));
    ck_assert_int_gt(rig->taken, ITEM_COUNT);
    ck_assert_uint_eq(rig->budget.used, 0);
}

TEST(a_crowd_is_scattered_before_it_is_due) {
    Dice dice = {1};
    TimerQueue queue = {0};
    TimerLane lane;
    Budget budget = {0};
    timer_lane_init(&lane, &queue, &budget);
    for (int i = 0; i < 100000; i++) {
        TimerEntry *entry = budget_alloc(&entries, sizeof *entry);
        entry->deadline = HOUR + dice_below(&dice, SECOND);
        timer_lane_add(&lane, entry, 0);
    }
    ck_assert_int_gt(timer_queue_next_wake(&queue), HOUR - SECOND);
    Micros now = 0;
    for (Micros wake; (wake = timer_queue_next_wake(&queue)) != NEVER; timer_lane_watch(&lane)) {
        now = wake > now ? wake : now;
        timer_queue_take_lane(&queue, now);
        TimerEntry *entry = timer_lane_due(&lane, now);
        REQUIRE(!entry || entry->deadline == now, "an entry came out late");
        if (entry)
            timer_lane_remove(&lane, entry);
        else
            REQUIRE(timer_lane_prepare(&lane, now) && !timer_lane_due(&lane, now),
                    "a due entry had to wait for scattering");
    }
}
