#include "daemon/supervisor.h"

#include <stdlib.h>
#include <sys/param.h>
#include <systemd/sd-daemon.h>

#include "engine/reports.h"

#define STATUS_DELAY SECOND

void supervisor_init(Supervisor *supervisor) {
    uint64_t timeout = 0;
    *supervisor = (Supervisor){
        .is_present = getenv("NOTIFY_SOCKET") != NULL, .watchdog_due = NEVER, .status_due = NEVER};
    if (sd_watchdog_enabled(0, &timeout) > 0) {
        supervisor->watchdog_period = (Micros)(timeout / 2);
        supervisor->watchdog_due = INT64_MIN;
    }
}

static Status status_of(const Engine *engine) {
    Totals totals = engine_totals(engine);
    return (Status){totals.timers, totals.connections, totals.storage.trouble};
}

static void report(Supervisor *supervisor, const Engine *engine, const char *more) {
    Status status = status_of(engine);
    sd_notifyf(0, "%sSTATUS=%zu timer%s, %zu connection%s%s", more, status.timers,
               status.timers == 1 ? "" : "s", status.connections,
               status.connections == 1 ? "" : "s",
               status.has_trouble ? "; durable timers can't be stored" : "");
    supervisor->reported = status;
    supervisor->status_due = NEVER;
}

void supervisor_report_ready(Supervisor *supervisor, const Engine *engine) {
    report(supervisor, engine, "READY=1\n");
}

static bool is_outdated(Status reported, Status status) {
    return reported.timers != status.timers || reported.connections != status.connections ||
           reported.has_trouble != status.has_trouble;
}

Micros supervisor_run(Supervisor *supervisor, const Engine *engine) {
    if (!supervisor->is_present)
        return NEVER;
    Micros now = engine_now(engine)->on[ELAPSED];
    if (supervisor->watchdog_due <= now) {
        sd_notify(0, "WATCHDOG=1");
        supervisor->watchdog_due = now + supervisor->watchdog_period;
    }
    if (supervisor->status_due <= now)
        report(supervisor, engine, "");
    else if (supervisor->status_due == NEVER &&
             is_outdated(supervisor->reported, status_of(engine)))
        supervisor->status_due = now + STATUS_DELAY;
    return MIN(supervisor->watchdog_due, supervisor->status_due);
}
