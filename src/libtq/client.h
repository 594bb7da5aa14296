/* A client, and the way that a request takes through it:
 *
 *     send.c, timers.c -> outbox -> link.c -> the daemon -> link.c -> inbox -> loop.c -> callback
 *
 * One mutex guards it all. It is released only to sleep and to run a callback, and every function
 * that is not public expects it to be held. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "libtq/inbox.h"
#include "libtq/outbox.h"
#include "libtq/slots.h"

typedef enum Writing {
    WRITING_OPEN,
    WRITING_CLOSING, /* the writing side closes once the outbox is empty */
    WRITING_CLOSED,
} Writing;

typedef enum Ending {
    ENDING_NONE,
    ENDING_HUNG_UP, /* the daemon closed the connection after a whole line */
    ENDING_BROKEN,
} Ending;

typedef struct Link {
    int socket;
    Writing writing;
    Ending ending;
    bool socket_full;
    size_t write_mark; /* the length of the outbox at which a send tries the socket */

    bool polling; /* a thread sleeps in poll; others that must wait use `polled` */
    bool woken;   /* that thread has been told to look again */
    int wake_fd;
    pthread_cond_t polled;
} Link;

/* The descriptor for other loops: an epoll set of the socket and of `ready_fd`, an eventfd that
 * stands for all work that the socket does not show. Both are -1 until asked for. */
typedef struct PollFd {
    int epoll_fd;
    int ready_fd;
    bool ready;
    bool watches_writing;
} PollFd;

typedef struct Loop {
    bool running;
    pthread_t thread;
    atomic_bool quit;
    Buffer backlog; /* taken from the inbox, whose memory may move during a callback */
    Reader reader;
    TqTimerId firing; /* the timer whose callback is running, or 0 */
    pthread_cond_t fired;
    TqMessage *refusal;
    int end_result; /* once the end of the connection has been reported */

    TqCallback on_event;
    void *event_userdata;
    TqTimerCallback on_error;
    void *error_userdata;
} Loop;

struct TqClient {
    pthread_mutex_t mutex;
    int64_t timeout_us;
    Buffer scratch; /* the text of the draft being made */
    Outbox outbox;
    Inbox inbox;
    Slots timers;
    Link link;
    PollFd poll_fd;
    Loop loop;
};

static inline void tq_client_lock(TqClient *client) {
    pthread_mutex_lock(&client->mutex);
}

/* Passes `result` through. */
static inline int tq_client_unlock(TqClient *client, int result) {
    pthread_mutex_unlock(&client->mutex);
    return result;
}

static inline bool tq_client_has_backlog(const TqClient *client) {
    return buffer_length(&client->inbox.backlog) + buffer_length(&client->loop.backlog) > 0;
}
