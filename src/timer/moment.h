/* The clocks that deadlines follow. Nothing here reads one: the time is passed in. */
#pragma once

#include <stdbool.h>

#include "base/micros.h"

typedef enum Clock {
    ELAPSED, /* never steps, and counts suspend */
    WALL,
    CARRIED, /* for elapsed deadlines from before a reboot: see timeline.h */
    CLOCK_COUNT,
} Clock;

/* The first so many have a timerfd. */
#define SYSTEM_CLOCK_COUNT 2

typedef struct Moment {
    Micros at;
    Clock clock;
} Moment;

#define NO_MOMENT ((Moment){NEVER, ELAPSED})
#define LONG_AGO INT64_MIN

typedef struct Now {
    Micros on[CLOCK_COUNT];
    /* The wall clock minus each. They change only with a step, so conversions repeat exactly. */
    Micros to_wall[CLOCK_COUNT];
    /* The wall clock went back from here, and has since jumped past it again. Calendars have
     * already lived through the time up to it. LONG_AGO if that has not happened. */
    Micros relived_until;
} Now;

static inline Micros moment_on(Moment moment, Clock clock, const Now *now) {
    if (moment.at == NEVER)
        return NEVER;
    return moment.at + now->to_wall[moment.clock] - now->to_wall[clock];
}

static inline Moment moment_to(Moment moment, Clock clock, const Now *now) {
    return (Moment){moment_on(moment, clock, now), clock};
}

static inline Moment moment_after(Micros duration, const Now *now) {
    return (Moment){now->on[ELAPSED] + duration, ELAPSED};
}

static inline bool moment_has_passed(Moment moment, const Now *now) {
    return moment.at <= now->on[moment.clock];
}

static inline Moment moment_earlier(Moment a, Moment b, const Now *now) {
    return moment_on(b, a.clock, now) < a.at ? b : a;
}

/* What the clocks showed at that moment, if they have not stepped since. */
static inline Now now_at(Moment moment, const Now *now) {
    Now then = *now;
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        then.on[clock] = moment_on(moment, clock, now);
    return then;
}
