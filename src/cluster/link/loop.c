#include "cluster/link/loop.h"

#include <unistd.h>

bool loop_open(Loop *loop) {
    loop->count = 0;
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    return loop->epoll >= 0;
}

static bool control(Loop *loop, int operation, Source *source, uint32_t events) {
    return epoll_ctl(loop->epoll, operation, source->fd,
                     &(struct epoll_event){events, {.ptr = source}}) == 0;
}

bool loop_add(Loop *loop, Source *source, uint32_t events) {
    return control(loop, EPOLL_CTL_ADD, source, events);
}

void loop_change(Loop *loop, Source *source, uint32_t events) {
    control(loop, EPOLL_CTL_MOD, source, events);
}

void loop_close(Loop *loop, Source *source) {
    if (source->fd < 0)
        return;
    for (int i = 0; i < loop->count; i++)
        if (loop->events[i].data.ptr == source)
            loop->events[i].data.ptr = NULL;
    control(loop, EPOLL_CTL_DEL, source, 0);
    close(source->fd);
    source->fd = -1;
}

void loop_dispatch(Loop *loop, int timeout_ms) {
    loop->count = epoll_wait(loop->epoll, loop->events, LOOP_BATCH, timeout_ms);
    for (int i = 0; i < loop->count; i++) {
        Source *source = loop->events[i].data.ptr;
        if (source)
            source->handle(source, loop->events[i].events);
    }
    loop->count = 0;
}
