/* What systemd is told while the daemon runs: that it is ready and alive, and how it is doing. */
#pragma once

#include "engine/engine.h"

typedef struct Status {
    size_t timers;
    size_t connections;
    bool has_trouble;
} Status;

typedef struct Supervisor {
    bool is_present;
    Micros watchdog_period; /* or 0 */
    Micros watchdog_due;
    Micros status_due; /* NEVER while the last status still holds */
    Status reported;
} Supervisor;

void supervisor_init(Supervisor *supervisor);
void supervisor_report_ready(Supervisor *supervisor, const Engine *engine);

/* Call after each round of work. Returns when to be called at the latest, or NEVER. */
Micros supervisor_run(Supervisor *supervisor, const Engine *engine);
