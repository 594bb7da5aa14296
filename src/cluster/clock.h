#pragma once

#include <time.h>

#include "base/micros.h"

static inline Micros clock_read(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

/* Never steps, and counts time spent suspended. */
static inline Micros clock_now(void) {
    return clock_read(CLOCK_BOOTTIME);
}
