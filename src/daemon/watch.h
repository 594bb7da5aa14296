/* A descriptor in the daemon's epoll set, embedded in whatever owns it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

typedef struct Daemon Daemon;

typedef struct Watch {
    int fd;
    void (*handle)(Daemon *daemon, struct Watch *watch, uint32_t events);
} Watch;
