/*
 * A timerfd for each of the system's clocks.
 *
 * Being woken takes the kernel tens of microseconds. So for a timer without slack the alarm is set
 * a little early, and the daemon polls up to the deadline. The lead is learnt from how late alarms
 * really are, and the polling is held to a small share of the time.
 */
#pragma once

#include "daemon/watch.h"
#include "engine/engine.h"

typedef struct Alarm {
    Watch watch;
    struct Alarms *all;
    Micros set_for; /* on the engine's clock; INT64_MIN when it needs setting */
    bool is_early;
} Alarm;

typedef struct Alarms {
    Alarm on[SYSTEM_CLOCK_COUNT];
    Micros lead;
    Micros polling_credit; /* in thousandths of a microsecond */
    Micros credited_until;
    Micros polling_until;
} Alarms;

bool alarms_open(Alarms *alarms, Daemon *daemon);

/* Makes sure of a wake-up for the engine and by `chores_due`. False if it is too near to sleep. */
bool alarms_set(Alarms *alarms, Engine *engine, Micros chores_due);
