#include "engine/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

Timeline timeline_start(BootId boot_id, ClockReading reading) {
    return (Timeline){boot_id, reading.wall - reading.boot, {.on = {reading.wall, reading.wall}}};
}

Micros timeline_advance(Timeline *timeline, ClockReading reading) {
    Now *now = &timeline->now;
    now->on[ELAPSED] = reading.boot + timeline->base;
    now->on[WALL] = reading.wall;
    Micros step = now->on[WALL] - now->on[ELAPSED] - now->offset;
    if (llabs(step) < SMALLEST_STEP + reading.uncertainty)
        return 0;
    now->offset += step;
    return step;
}

Micros timeline_resume(Timeline *timeline, const Timeline *saved) {
    ClockReading reading = {timeline->now.on[ELAPSED] - timeline->base, timeline->now.on[WALL], 0};
    timeline->base = saved->base;
    timeline->now.offset = saved->now.offset;
    if (memcmp(&timeline->boot_id, &saved->boot_id, sizeof(BootId)) != 0) {
        /* A machine that boots in 1970 must not add decades to its timers. */
        Micros elapsed = MAX(reading.wall - saved->now.offset, saved->now.on[ELAPSED]);
        timeline->base = elapsed - reading.boot;
    }
    return timeline_advance(timeline, reading);
}
