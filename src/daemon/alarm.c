#include "daemon/alarm.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/timerfd.h>

#include "calendar/instant.h"
#include "daemon/daemon.h"
#include "daemon/log.h"

_Static_assert(sizeof(time_t) == 8, "tqd needs a 64-bit time_t: glibc 2.34 or later has one");

#define UNSET INT64_MIN

#define FIRST_LEAD 60
#define LONGEST_LEAD 250

/* The lead settles where one alarm in (1 + LEAD_RISE) is later than it. */
#define LEAD_RISE 5

#define POLLING_PER_MILLE 15
#define MOST_CREDIT (2 * MILLISECOND * 1000)

/* Setting it again clears a timerfd, so it is never read. */
static void on_alarm(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)events;
    Alarm *alarm = CONTAINER_OF(watch, Alarm, watch);
    Alarms *alarms = alarm->all;
    Micros now = engine_now(daemon->engine)->on[alarm - alarms->on];
    if (alarm->is_early && now >= alarm->set_for)
        alarms->lead = now - alarm->set_for > alarms->lead
                           ? MIN(alarms->lead + LEAD_RISE, LONGEST_LEAD)
                           : MAX(alarms->lead - 1, 1);
    alarm->set_for = UNSET;
    alarm->is_early = false;
}

bool alarms_open(Alarms *alarms, Daemon *daemon) {
    *alarms = (Alarms){.lead = FIRST_LEAD};
    for (Clock clock = 0; clock < SYSTEM_CLOCK_COUNT; clock++) {
        int fd = timerfd_create(clock == WALL ? CLOCK_REALTIME : CLOCK_BOOTTIME,
                                TFD_NONBLOCK | TFD_CLOEXEC);
        alarms->on[clock] = (Alarm){{fd, on_alarm}, alarms, UNSET, false};
        if (fd < 0 ||
            !watch_control(daemon, EPOLL_CTL_ADD, &alarms->on[clock].watch, EPOLLIN | EPOLLET))
            return LOG_FAILURE("can't make a timerfd: %m");
    }
    return true;
}

/* Even with nothing to wait for, the wall clock's stays set: that is how a step is noticed. False
 * if the kernel reports one just now. */
static bool set(Alarm *alarm, Clock clock, Micros at, Micros base) {
    Micros system_time = MIN(at == NEVER || clock == WALL ? at : at - base, INSTANT_LIMIT);
    struct itimerspec setting = {.it_value = {system_time / SECOND, system_time % SECOND * 1000}};
    int flags = TFD_TIMER_ABSTIME | (clock == WALL ? TFD_TIMER_CANCEL_ON_SET : 0);
    bool is_set = timerfd_settime(alarm->watch.fd, flags, &setting, NULL) == 0;
    /* Any other failure would only come again, and without an alarm no timer fires. */
    if (!is_set && errno != ECANCELED) {
        log_message(LOG_ERR, "can't set a timerfd: %m");
        exit(EXIT_FAILURE);
    }
    alarm->set_for = is_set ? at : UNSET;
    return is_set;
}

static void earn_credit(Alarms *alarms, Micros now) {
    Micros passed = MIN(now - alarms->credited_until, MOST_CREDIT);
    alarms->polling_credit = MIN(alarms->polling_credit + passed * POLLING_PER_MILLE, MOST_CREDIT);
    alarms->credited_until = now;
}

/* Polling is paid for in advance, up to the deadline. */
static bool poll_for(Alarms *alarms, Micros now, Micros wait) {
    Micros unpaid = now + wait - MAX(now, alarms->polling_until);
    if (unpaid > 0 && alarms->polling_credit <= 0)
        return false;
    if (unpaid > 0) {
        alarms->polling_credit -= unpaid * 1000;
        alarms->polling_until = now + wait;
    }
    return true;
}

static bool set_for_wake(Alarms *alarms, Clock clock, Wake wake, const Engine *engine) {
    Alarm *alarm = &alarms->on[clock];
    const Now *now = engine_now(engine);
    if (wake.at <= now->on[clock])
        return false;
    Micros wait = wake.at - now->on[clock];
    if (wake.precise && wait <= alarms->lead && poll_for(alarms, now->on[ELAPSED], wait))
        return false;
    bool is_early =
        wake.precise && wait > alarms->lead &&
        alarms->polling_credit + MIN(wait, MOST_CREDIT) * POLLING_PER_MILLE > alarms->lead * 1000;
    Micros at = is_early ? wake.at - alarms->lead : wake.at;
    /* An alarm that is too soon costs one wake-up; moving it for each heartbeat would cost more. */
    if (alarm->set_for != UNSET && alarm->set_for <= at)
        return true;
    alarm->is_early = is_early;
    return set(alarm, clock, at, engine_boot_base(engine));
}

bool alarms_set(Alarms *alarms, Engine *engine, Micros chores_due) {
    earn_credit(alarms, engine_now(engine)->on[ELAPSED]);
    Wake elapsed = engine_next_wake(engine, ELAPSED);
    if (chores_due < elapsed.at)
        elapsed = (Wake){chores_due, false};
    return set_for_wake(alarms, ELAPSED, elapsed, engine) &&
           set_for_wake(alarms, WALL, engine_next_wake(engine, WALL), engine);
}
