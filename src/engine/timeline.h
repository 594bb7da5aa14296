/*
 * Turns readings of the system's clocks into the engine's Now.
 *
 * Elapsed time is CLOCK_BOOTTIME plus a base. A new boot gets the base that keeps the stored
 * distance between the two clocks, so every stored elapsed deadline becomes its wall-clock
 * equivalent without being rewritten.
 */
#pragma once

#include "engine/moment.h"

typedef struct BootId {
    uint64_t words[2];
} BootId;

typedef struct ClockReading {
    Micros boot;
    Micros wall;
    Micros uncertainty; /* `wall` was read at most this long before `boot` */
} ClockReading;

typedef struct Timeline {
    BootId boot_id;
    Micros base;
    Now now;
} Timeline;

/* Smaller differences are put down to reading the clocks one after the other. */
#define SMALLEST_STEP 20

Timeline timeline_start(BootId boot_id, ClockReading reading);

/* Returns how far the wall clock has stepped since the last reading: nearly always 0. */
Micros timeline_advance(Timeline *timeline, ClockReading reading);

/* Moves a fresh timeline onto the one that an earlier daemon saved. Returns the step since then. */
Micros timeline_resume(Timeline *timeline, const Timeline *saved);
