#include "libtq/poll_fd.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static int watch(const PollFd *poll_fd, int operation, int fd, uint32_t events) {
    return epoll_ctl(poll_fd->epoll_fd, operation, fd, &(struct epoll_event){.events = events});
}

void tq_poll_fd_update(TqClient *client) {
    PollFd *poll_fd = &client->poll_fd;
    const Link *link = &client->link;
    /* A running loop calls this when it is done. */
    if (poll_fd->epoll_fd < 0 || client->loop.running)
        return;

    bool ready = tq_client_has_backlog(client) ||
                 (!tq_outbox_is_empty(&client->outbox) && !link->socket_full);
    if (ready && !poll_fd->ready)
        eventfd_write(poll_fd->ready_fd, 1);
    else if (!ready && poll_fd->ready)
        eventfd_read(poll_fd->ready_fd, &(eventfd_t){0});
    poll_fd->ready = ready;

    if (link->socket_full != poll_fd->watches_writing)
        watch(poll_fd, EPOLL_CTL_MOD, link->socket, EPOLLIN | (link->socket_full ? EPOLLOUT : 0));
    poll_fd->watches_writing = link->socket_full;
}

void tq_poll_fd_close(PollFd *poll_fd) {
    if (poll_fd->epoll_fd >= 0)
        close(poll_fd->epoll_fd);
    if (poll_fd->ready_fd >= 0)
        close(poll_fd->ready_fd);
    poll_fd->epoll_fd = poll_fd->ready_fd = -1;
}

static int poll_fd_open(PollFd *poll_fd, int socket) {
    poll_fd->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (poll_fd->epoll_fd >= 0)
        poll_fd->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (poll_fd->ready_fd >= 0 && watch(poll_fd, EPOLL_CTL_ADD, socket, EPOLLIN) == 0 &&
        watch(poll_fd, EPOLL_CTL_ADD, poll_fd->ready_fd, EPOLLIN) == 0)
        return 0;

    int result = -errno;
    tq_poll_fd_close(poll_fd);
    return result;
}

int tq_get_fd(TqClient *client) {
    PollFd *poll_fd = &client->poll_fd;
    tq_client_lock(client);
    int result = poll_fd->epoll_fd < 0 ? poll_fd_open(poll_fd, client->link.socket) : 0;
    tq_poll_fd_update(client);
    return tq_client_unlock(client, result < 0 ? result : poll_fd->epoll_fd);
}
