#include "daemon/daemon.h"

#include <time.h>

#include "daemon/log.h"

#define READING_ATTEMPTS 3

bool watch_control(const Daemon *daemon, int operation, Watch *watch, uint32_t events) {
    return epoll_ctl(daemon->epoll, operation, watch->fd,
                     &(struct epoll_event){events, {.ptr = watch}}) == 0;
}

static Micros read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

ClockReading clocks_read(void) {
    ClockReading reading = {.boot = read_clock(CLOCK_BOOTTIME), .uncertainty = NEVER};
    for (int i = 0; i < READING_ATTEMPTS && reading.uncertainty > 2; i++) {
        Micros before = reading.boot;
        reading.wall = read_clock(CLOCK_REALTIME);
        reading.boot = read_clock(CLOCK_BOOTTIME);
        reading.uncertainty = reading.boot - before;
    }
    return reading;
}

void daemon_advance(Daemon *daemon) {
    Micros step = engine_advance(daemon->engine, clocks_read());
    if (step <= -SECOND || step >= SECOND)
        log_message(LOG_NOTICE, "the wall clock has stepped by %+.3f s", (double)step / SECOND);
}
