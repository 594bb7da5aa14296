#include "floor.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"
#include "server.h"

static void watch(int epoll, int fd) {
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}),
         "watch a socket");
}

static void answer(int fd) {
    static const char reply[] = TQD_OK ",\"id\":1}\n";
    static char request[16384];
    if (recv(fd, request, sizeof request, 0) <= 0 ||
        send(fd, reply, strlen(reply), MSG_NOSIGNAL) < 0)
        close(fd);
}

pid_t floor_start(const char *socket_path) {
    pid_t pid = process_fork();
    if (pid)
        return pid;
    int listener = link_bind(socket_path, SOCK_STREAM);
    int epoll = must(epoll_create1(0), "make an epoll instance");
    must(listen(listener, SOMAXCONN), "listen");
    watch(epoll, listener);
    for (struct epoll_event events[512];;) {
        int count = epoll_wait(epoll, events, COUNT_OF(events), -1);
        for (int i = 0; i < count; i++)
            if (events[i].data.fd == listener)
                watch(epoll, must(accept(listener, NULL, NULL), "accept"));
            else
                answer(events[i].data.fd);
    }
}
