#include "cluster/agent/acceptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "base/list.h"
#include "daemon/log.h"

#define ACCEPTS_PER_ROUND 16

static void on_connections(Source *source, uint32_t events) {
    (void)events;
    Acceptor *acceptor = CONTAINER_OF(source, Acceptor, socket);
    for (int i = 0; i < ACCEPTS_PER_ROUND; i++) {
        int fd = accept4(source->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            acceptor->take(acceptor, fd);
            continue;
        }
        if (errno != EAGAIN && errno != ECONNABORTED) {
            log_message(LOG_WARNING, "can't accept a connection: %m");
            loop_change(acceptor->loop, source, 0);
            acceptor->is_paused = true;
        }
        return;
    }
}

bool acceptor_open(Acceptor *acceptor, Loop *loop, int fd, void (*take)(Acceptor *, int)) {
    *acceptor = (Acceptor){{fd, on_connections}, take, loop, false};
    return fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && loop_add(loop, &acceptor->socket, EPOLLIN);
}

void acceptor_resume(Acceptor *acceptor) {
    if (acceptor->is_paused)
        loop_change(acceptor->loop, &acceptor->socket, EPOLLIN);
    acceptor->is_paused = false;
}
