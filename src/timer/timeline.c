#include "timer/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

Timeline timeline_start(Boot boot, ClockReading reading) {
    return (Timeline){
        .boot = boot,
        .base = reading.wall - reading.boot,
        .floor = LONG_AGO,
        .setbacks = {NEVER, NEVER},
        .now = {.on = {reading.wall, reading.wall, reading.wall}, .relived_until = LONG_AGO},
    };
}

static void set_carried(Timeline *timeline) {
    Now *now = &timeline->now;
    Micros lead = MAX(timeline->floor, now->to_wall[ELAPSED]) - now->to_wall[ELAPSED];
    now->to_wall[CARRIED] = -lead;
    now->on[CARRIED] = now->on[WALL] + lead;
}

void timeline_complete(Timeline *timeline) {
    timeline->now.on[WALL] = timeline->now.on[ELAPSED] + timeline->now.to_wall[ELAPSED];
    set_carried(timeline);
}

void timeline_drop_floor(Timeline *timeline) {
    timeline->floor = LONG_AGO;
    set_carried(timeline);
}

/* The highest is kept for a clock that is wrong twice in a row. The latest is kept since the
 * highest may itself have been the wrong time, which the clock will never reach again. */
static void note_setback(Timeline *timeline, Micros from) {
    Micros *highest = &timeline->setbacks[HIGHEST_SETBACK];
    *highest = *highest == NEVER ? from : MAX(*highest, from);
    timeline->setbacks[LATEST_SETBACK] = from;
    timeline->now.relived_until = LONG_AGO;
}

static void pass_setbacks(Timeline *timeline, bool by_a_jump) {
    Now *now = &timeline->now;
    for (Setback i = 0; i < SETBACK_COUNT; i++) {
        if (timeline->setbacks[i] > now->on[WALL])
            continue;
        if (by_a_jump)
            now->relived_until = MAX(now->relived_until, timeline->setbacks[i]);
        timeline->setbacks[i] = NEVER;
    }
}

static Micros advance(Timeline *timeline, ClockReading reading, bool was_down) {
    Now *now = &timeline->now;
    Micros before = now->on[WALL];
    now->on[ELAPSED] = reading.boot + timeline->base;
    now->on[WALL] = reading.wall;
    Micros step = now->on[WALL] - now->on[ELAPSED] - now->to_wall[ELAPSED];
    if (llabs(step) < SMALLEST_STEP + reading.uncertainty)
        step = 0;
    now->to_wall[ELAPSED] += step;
    /* The clock was ahead, and the floor may have come from it. */
    if (step < 0 && !was_down && timeline->floor != LONG_AGO && !now->to_wall[CARRIED])
        timeline->floor += step;
    if (step && reading.wall < before)
        note_setback(timeline, before);
    pass_setbacks(timeline, step || was_down);
    set_carried(timeline);
    return step;
}

Micros timeline_advance(Timeline *timeline, ClockReading reading) {
    return advance(timeline, reading, false);
}

bool timeline_is_same_boot(const Timeline *timeline, const Timeline *saved) {
    return memcmp(timeline->boot.id, saved->boot.id, sizeof saved->boot.id) == 0;
}

Micros timeline_resume(Timeline *timeline, const Timeline *saved) {
    ClockReading reading = {timeline->now.on[ELAPSED] - timeline->base, timeline->now.on[WALL], 0};
    Boot boot = timeline->boot;
    bool is_same_boot = timeline_is_same_boot(timeline, saved);
    *timeline = *saved;
    timeline->boot = boot;
    timeline->base += saved->boot.shift - boot.shift;
    if (!is_same_boot) {
        Micros downtime = MAX(reading.wall - saved->now.on[CARRIED], 0);
        Micros elapsed = saved->now.on[ELAPSED] + downtime;
        timeline->base = elapsed - reading.boot;
        timeline->floor = saved->now.on[CARRIED] - elapsed;
    }
    return advance(timeline, reading, true);
}
