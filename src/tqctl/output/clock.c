#include "tqctl/output/clock.h"

#include <limits.h>
#include <time.h>

static Micros read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

Micros clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}

Micros clock_elapsed(void) {
    return read_clock(CLOCK_BOOTTIME);
}

int clock_timeout_until(Micros deadline) {
    if (deadline == NEVER)
        return -1;
    Micros left = (deadline - clock_elapsed() + MILLISECOND - 1) / MILLISECOND;
    if (left < 0)
        return 0;
    return left < INT_MAX ? (int)left : INT_MAX;
}
