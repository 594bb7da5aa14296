/*
 * Turns readings of the system's clocks into a Now, across steps, restarts and reboots.
 *
 * Elapsed time is CLOCK_BOOTTIME plus a base, which a restart keeps. Only the wall clock can tell
 * how long a reboot took, and it may be wrong at first: a machine without a battery boots with an
 * old time. So elapsed deadlines from before a reboot move to the CARRIED clock. That shows the
 * wall time, and so follows a correction, but it has a floor: the last stored time plus the time
 * since this start. A clock that stays wrong thus adds no more than the downtime.
 */
#pragma once

#include "timer/moment.h"

typedef struct Boot {
    uint64_t id[2];
    Micros shift; /* how far a time namespace has moved CLOCK_BOOTTIME ahead */
} Boot;

typedef struct ClockReading {
    Micros boot;
    Micros wall;
    Micros uncertainty; /* `wall` was read at most this long before `boot` */
} ClockReading;

typedef enum Setback {
    LATEST_SETBACK,
    HIGHEST_SETBACK,
    SETBACK_COUNT,
} Setback;

typedef struct Timeline {
    Boot boot;
    Micros base;
    Micros floor; /* the CARRIED clock's floor minus elapsed time; LONG_AGO for none */
    Micros setbacks[SETBACK_COUNT]; /* wall times that the clock went back from, or NEVER */
    Now now;
} Timeline;

/* Smaller differences are put down to reading the clocks one after the other. */
#define SMALLEST_STEP 20

Timeline timeline_start(Boot boot, ClockReading reading);

/* Returns how far the wall clock has stepped since the last reading: nearly always 0. */
Micros timeline_advance(Timeline *timeline, ClockReading reading);

bool timeline_is_same_boot(const Timeline *timeline, const Timeline *saved);

/* Moves a fresh timeline onto the one that an earlier daemon saved. Returns the step since then. */
Micros timeline_resume(Timeline *timeline, const Timeline *saved);

/* For when no deadline is on the CARRIED clock. */
void timeline_drop_floor(Timeline *timeline);

/* Works out the rest of `now` from its elapsed time and that clock's offset. */
void timeline_complete(Timeline *timeline);
