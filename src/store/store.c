/*
 * The daemon's side of the store. It feeds the child, reads its reports, and replaces it when it
 * ends. A new child's first report says whether the batch on its way got through or must be sent
 * again.
 */
#include "store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/spawn.h"
#include "store/wire.h"

#define SEND_MOST (128 * 1024) /* for each call, to keep it short */
#define RESTART_FIRST MILLISECOND
#define RESTART_MOST SECOND
#define SETTLED_SECONDS 5
#define CLOSE_PATIENCE_MS 10000

/* A child that was killed this often in a row, without a commit, counts as a failure. */
#define DEATHS_EXCUSED 3

struct Store {
    char *folder;
    int folder_lock;
    int events;
    int restart_timer;

    pid_t child;       /* 0 once it is reaped */
    int socket;        /* -1 between children */
    bool ready;        /* this child has sent its first status */
    bool awaits_space; /* in the socket */
    time_t ready_at;
    unsigned deaths; /* since the last commit */
    Report incoming;
    size_t incoming_length;

    uint64_t synced;
    bool committing;
    Span batch;
    size_t sent; /* of the header and the batch */

    StoreHealth health;
    Problem trouble;
    size_t room;
};

static time_t seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static bool watch(Store *store, int operation, int fd, uint32_t events) {
    return epoll_ctl(store->events, operation, fd, &(struct epoll_event){.events = events}) == 0;
}

static void set_health(Store *store, StoreHealth health, const Problem *trouble, size_t room) {
    store->health = health;
    store->room = room;
    store->trouble = *trouble;
}

static void restart_after(Store *store, Micros wait) {
    struct itimerspec when = {.it_value = {wait / SECOND, wait % SECOND * 1000}};
    timerfd_settime(store->restart_timer, 0, &when, NULL);
}

/* Lets go of the child, which is dead or about to be, and plans the next. */
static void lose_child(Store *store) {
    if (store->socket >= 0) {
        watch(store, EPOLL_CTL_DEL, store->socket, 0);
        close(store->socket);
    }
    if (store->ready && seconds_now() - store->ready_at > SETTLED_SECONDS)
        store->deaths = 0;
    store->socket = -1;
    store->ready = store->awaits_space = false;
    store->incoming_length = store->sent = 0;
    restart_after(store, MIN(RESTART_FIRST << MIN(2 * store->deaths, 16), RESTART_MOST));
    store->deaths++;
}

static bool start_child(Store *store, const char *start, Problem *problem) {
    store->socket = child_spawn(store->folder, start, &store->child);
    if (store->socket >= 0 && watch(store, EPOLL_CTL_ADD, store->socket, EPOLLIN))
        return true;
    return problem_set(problem, "cannot start the store's process: %s", strerror(errno));
}

static void restart_if_due(Store *store) {
    uint64_t expirations;
    if (read(store->restart_timer, &expirations, sizeof expirations) < 0)
        return;
    if (store->child && waitpid(store->child, NULL, WNOHANG) == 0) {
        kill(store->child, SIGKILL);
        restart_after(store, 5 * RESTART_FIRST);
        return;
    }
    store->child = 0;
    char start[24];
    snprintf(start, sizeof start, "%" PRIu64, store->synced);
    Problem problem;
    if (!start_child(store, start, &problem)) {
        set_health(store, STORE_FAILING, &problem, 0);
        lose_child(store);
    }
}

/* A send that fails is left to the reading side, which sees why. */
static void send_some(Store *store) {
    BatchHeader header = {store->batch.length};
    size_t total = sizeof header + store->batch.length;
    if (!store->ready || !store->committing || store->sent == total)
        return;
    size_t of_header = MIN(store->sent, sizeof header);
    size_t of_batch = store->sent - of_header;
    struct iovec parts[] = {
        {(char *)&header + of_header, sizeof header - of_header},
        {(char *)store->batch.bytes + of_batch, MIN(store->batch.length - of_batch, SEND_MOST)},
    };
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t sent = sendmsg(store->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    store->sent += sent > 0 ? (size_t)sent : 0;
    if (store->awaits_space != (store->sent < total)) {
        store->awaits_space = store->sent < total;
        watch(store, EPOLL_CTL_MOD, store->socket, EPOLLIN | (store->awaits_space ? EPOLLOUT : 0));
    }
}

/* True if the report confirms the batch on its way. */
static bool take_report(Store *store, const Report *report) {
    if (report->kind == REPORT_FAILURE) {
        set_health(store, report->health, &report->trouble, 0);
        lose_child(store);
        return false;
    }
    if (!store->ready)
        store->ready_at = seconds_now();
    store->ready = true;
    bool confirmed = store->committing && report->synced > store->synced;
    store->synced = report->synced;
    if (confirmed) {
        store->committing = false;
        store->deaths = 0;
    }
    /* A store that has failed is not well again just because it opens: the batch must get through.
     */
    if (store->health != STORE_FAILING || !store->committing)
        set_health(store, report->health, &report->trouble, report->room);
    return confirmed;
}

static void note_death(Store *store) {
    lose_child(store);
    if (store->deaths > DEATHS_EXCUSED) {
        Problem problem;
        problem_set(&problem, "the store's process keeps dying");
        set_health(store, STORE_FAILING, &problem, 0);
    }
}

static bool receive_some(Store *store) {
    ssize_t got = recv(store->socket, (char *)&store->incoming + store->incoming_length,
                       sizeof store->incoming - store->incoming_length, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        note_death(store);
    if (got <= 0)
        return false;
    store->incoming_length = (store->incoming_length + (size_t)got) % sizeof store->incoming;
    return store->incoming_length == 0 && take_report(store, &store->incoming);
}

bool store_poll(Store *store) {
    if (store->socket < 0) {
        restart_if_due(store);
        return false;
    }
    bool confirmed = receive_some(store);
    send_some(store);
    return confirmed;
}

void store_submit(Store *store, Span changes) {
    store->committing = true;
    store->batch = changes.length ? changes : SPAN("");
    store->sent = 0;
    send_some(store);
}

static bool receive_all(Store *store, void *bytes, size_t length, Problem *problem) {
    if (socket_receive_all(store->socket, bytes, length))
        return true;
    store->deaths++;
    return problem_set(problem, "the store's process died while loading %s", store->folder);
}

static bool load_piece(Store *store, size_t length, StoreLoader *load, void *context,
                       Problem *problem) {
    char *bytes = malloc(length);
    if (!bytes)
        return problem_set(problem, "out of memory while loading %s", store->folder);
    bool fine = receive_all(store, bytes, length, problem);
    Reader in = reader_of((Span){bytes, length});
    for (Change change; fine && change_take(&in, &change);)
        fine = load(context, &change, problem);
    free(bytes);
    return fine;
}

static bool load_all(Store *store, StoreLoader *load, void *context, Problem *problem) {
    Report report;
    while (receive_all(store, &report, sizeof report, problem)) {
        if (report.kind == REPORT_RECORDS) {
            if (!load_piece(store, report.length, load, context, problem))
                return false;
        } else if (report.health == STORE_FAILING) {
            *problem = report.trouble;
            return false;
        } else {
            take_report(store, &report);
            return true;
        }
    }
    return false;
}

static bool prepare(Store *store, const char *folder, Problem *problem) {
    store->folder_lock = folder_claim(folder, problem);
    if (store->folder_lock < 0)
        return false;
    if ((store->folder = realpath(folder, NULL)) &&
        (store->events = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
        (store->restart_timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) >= 0 &&
        watch(store, EPOLL_CTL_ADD, store->restart_timer, EPOLLIN))
        return true;
    return problem_set(problem, "cannot open the store in %s: %s", folder, strerror(errno));
}

Store *store_open(const char *folder, StoreLoader *load, void *context, Problem *problem) {
    Store *store = malloc(sizeof *store);
    if (!store) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    *store = (Store){.folder_lock = -1, .events = -1, .restart_timer = -1, .socket = -1};
    if (prepare(store, folder, problem) && start_child(store, CHILD_LOAD, problem) &&
        load_all(store, load, context, problem))
        return store;
    int error = store->deaths ? EINTR : EIO;
    store_close(store);
    errno = error;
    return NULL;
}

int store_fd(const Store *store) {
    return store->events;
}

StoreHealth store_health(const Store *store) {
    return store->health;
}

const char *store_trouble(const Store *store) {
    return store->trouble.text;
}

size_t store_room(const Store *store) {
    return store->room;
}

/* The child takes the end of its input as the sign to leave, and its own end closes when it has. */
static void dismiss_child(Store *store) {
    shutdown(store->socket, SHUT_WR);
    struct pollfd hangup = {.fd = store->socket};
    poll(&hangup, 1, CLOSE_PATIENCE_MS);
}

void store_close(Store *store) {
    if (!store)
        return;
    if (store->ready)
        dismiss_child(store);
    if (store->child) {
        kill(store->child, SIGKILL);
        waitpid(store->child, NULL, 0);
    }
    int fds[] = {store->socket, store->restart_timer, store->events, store->folder_lock};
    for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(store->folder);
    free(store);
}
