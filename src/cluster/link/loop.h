/* The agent's epoll set. A handler may close and free any source, even one with an event waiting.
 */
#pragma once

#include <stdbool.h>
#include <sys/epoll.h>

#define LOOP_BATCH 256

typedef struct Source {
    int fd;
    void (*handle)(struct Source *source, uint32_t events);
} Source;

typedef struct Loop {
    int epoll;
    struct epoll_event events[LOOP_BATCH];
    int count;
} Loop;

bool loop_open(Loop *loop);
bool loop_add(Loop *loop, Source *source, uint32_t events);
void loop_change(Loop *loop, Source *source, uint32_t events);

/* Removes the source and closes its descriptor, unless that is -1 already. */
void loop_close(Loop *loop, Source *source);

/* Waits for one batch of events, and handles them. */
void loop_dispatch(Loop *loop, int timeout_ms);
