/* A client's life: connecting, its settings, and closing. */
#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "libtq/link.h"
#include "libtq/poll_fd.h"

const char *tq_default_socket(void) {
    const char *path = secure_getenv("TQD_SOCKET");
    return path && *path ? path : "/run/tqd.sock";
}

static int link_connect(Link *link, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length == 0)
        return -ENOENT;
    if (length >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, path, length);

    link->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (link->wake_fd >= 0)
        link->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link->socket < 0)
        return -errno;
    while (connect(link->socket, (struct sockaddr *)&address, sizeof address) < 0)
        if (errno != EINTR)
            return -errno;
    return 0;
}

static TqClient *client_new(void) {
    TqClient *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client = (TqClient){
        .timeout_us = TQ_FOREVER,
        .link = {.socket = -1, .wake_fd = -1, .write_mark = LINK_CHUNK_BYTES},
        .poll_fd = {.epoll_fd = -1, .ready_fd = -1},
    };

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&client->link.polled, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&client->loop.fired, NULL);
    pthread_mutex_init(&client->mutex, NULL);
    return client;
}

static void client_free(TqClient *client) {
    if (client->link.socket >= 0)
        close(client->link.socket);
    if (client->link.wake_fd >= 0)
        close(client->link.wake_fd);
    tq_poll_fd_close(&client->poll_fd);

    buffer_free(&client->scratch);
    tq_outbox_clear(&client->outbox);
    tq_inbox_clear(&client->inbox);
    tq_slots_clear(&client->timers);
    buffer_free(&client->loop.backlog);
    tq_reader_clear(&client->loop.reader);
    tq_message_free(client->loop.refusal);

    pthread_cond_destroy(&client->link.polled);
    pthread_cond_destroy(&client->loop.fired);
    pthread_mutex_destroy(&client->mutex);
    free(client);
}

int tq_connect(const char *path, TqClient **client) {
    *client = client_new();
    if (!*client)
        return -ENOMEM;

    int result = link_connect(&(*client)->link, path ? path : tq_default_socket());
    if (result < 0) {
        client_free(*client);
        *client = NULL;
    }
    return result;
}

void tq_close(TqClient *client) {
    if (!client)
        return;
    /* Nobody will read the backlog, so it must not hold up the requests. */
    while (tq_flush(client) == -ENOBUFS)
        buffer_free(&client->inbox.backlog);
    client_free(client);
}

void tq_set_timeout(TqClient *client, int64_t timeout_us) {
    tq_client_lock(client);
    client->timeout_us = timeout_us;
    tq_client_unlock(client, 0);
}

void tq_on_event(TqClient *client, TqCallback callback, void *userdata) {
    tq_client_lock(client);
    client->loop.on_event = callback;
    client->loop.event_userdata = userdata;
    tq_client_unlock(client, 0);
}

void tq_on_error(TqClient *client, TqTimerCallback callback, void *userdata) {
    tq_client_lock(client);
    client->loop.on_error = callback;
    client->loop.error_userdata = userdata;
    tq_client_unlock(client, 0);
}
