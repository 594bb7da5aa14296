#include "libtq/beacon.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static int watch(const Beacon *beacon, int operation, int fd, uint32_t events) {
    return epoll_ctl(beacon->epoll_fd, operation, fd, &(struct epoll_event){.events = events});
}

void tq_beacon_update(TqClient *client) {
    Beacon *beacon = &client->beacon;
    const Link *link = &client->link;
    /* A running loop calls this when it is done. */
    if (beacon->epoll_fd < 0 || client->loop.running)
        return;

    bool ready = tq_client_has_letters(client) ||
                 (!tq_outbox_is_empty(&client->outbox) && !link->socket_full);
    if (ready && !beacon->ready)
        eventfd_write(beacon->ready_fd, 1);
    else if (!ready && beacon->ready)
        eventfd_read(beacon->ready_fd, &(eventfd_t){0});
    beacon->ready = ready;

    if (link->socket_full != beacon->watches_writing)
        watch(beacon, EPOLL_CTL_MOD, link->socket, EPOLLIN | (link->socket_full ? EPOLLOUT : 0));
    beacon->watches_writing = link->socket_full;
}

void tq_beacon_close(Beacon *beacon) {
    if (beacon->epoll_fd >= 0)
        close(beacon->epoll_fd);
    if (beacon->ready_fd >= 0)
        close(beacon->ready_fd);
    beacon->epoll_fd = beacon->ready_fd = -1;
}

static int beacon_open(Beacon *beacon, int socket) {
    beacon->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (beacon->epoll_fd >= 0)
        beacon->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (beacon->ready_fd >= 0 && watch(beacon, EPOLL_CTL_ADD, socket, EPOLLIN) == 0 &&
        watch(beacon, EPOLL_CTL_ADD, beacon->ready_fd, EPOLLIN) == 0)
        return 0;

    int result = -errno;
    tq_beacon_close(beacon);
    return result;
}

int tq_get_fd(TqClient *client) {
    Beacon *beacon = &client->beacon;
    tq_client_lock(client);
    int result = beacon->epoll_fd < 0 ? beacon_open(beacon, client->link.socket) : 0;
    tq_beacon_update(client);
    return tq_client_unlock(client, result < 0 ? result : beacon->epoll_fd);
}
