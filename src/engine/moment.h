/* The two clocks. The engine reads neither: it is told the time. */
#pragma once

#include <stdbool.h>

#include "base/micros.h"

typedef enum Clock {
    ELAPSED, /* never steps, counts suspend, and carries on across reboots (see timeline.h) */
    WALL,
    CLOCK_COUNT,
} Clock;

typedef struct Moment {
    Micros at;
    Clock clock;
} Moment;

typedef struct Now {
    Micros on[CLOCK_COUNT];
    Micros offset; /* wall minus elapsed. It changes only with a step, so conversions repeat
                      exactly. */
} Now;

#define NO_MOMENT ((Moment){NEVER, ELAPSED})

static inline Micros moment_on(Moment moment, Clock clock, const Now *now) {
    if (moment.clock == clock || moment.at == NEVER)
        return moment.at;
    return clock == WALL ? moment.at + now->offset : moment.at - now->offset;
}

static inline Moment moment_after(Micros duration, const Now *now) {
    return (Moment){now->on[ELAPSED] + duration, ELAPSED};
}

static inline bool moment_has_passed(Moment moment, const Now *now) {
    return moment.at <= now->on[moment.clock];
}
