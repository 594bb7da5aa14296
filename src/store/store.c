/*
 * The daemon's side of the store. It feeds the child, reads its reports, and replaces it when it
 * ends. A new child's first report says whether the batch on its way got through or must be sent
 * again.
 */
#include "store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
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

#include "base/buffer.h"
#include "store/spawn.h"
#include "store/sqlite/folder.h"
#include "store/wire.h"

#define TRANSFER_MOST (256 * 1024) /* for each call, to keep it short */
#define RECEIVE_MOST (64 * 1024)
#define RESTART_FIRST MILLISECOND
#define RESTART_MOST SECOND
#define SETTLED_SECONDS 5
#define CLOSE_PATIENCE_MS 10000

/* A child that was killed this often in a row, without a commit, counts as a failure. */
#define DEATHS_EXCUSED 3

struct Store {
    char *program;
    char *place;
    StoreLoader *load;
    void *context;
    int folder_lock; /* of the embedded store, else -1 */
    int events;
    int restart_timer;

    pid_t child;       /* 0 once it is reaped */
    int socket;        /* -1 between children */
    bool ready;        /* this child has sent its first status */
    bool awaits_space; /* in the socket */
    time_t ready_at;
    unsigned deaths; /* since the last commit */
    Buffer incoming;

    uint64_t synced;
    bool committing;
    Span batch;
    size_t wanted_room; /* goes with the next batch */
    BatchHeader header;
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
    store->sent = 0;
    buffer_free(&store->incoming);
    if (store->health != STORE_FENCED)
        restart_after(store, MIN(RESTART_FIRST << MIN(2 * store->deaths, 16), RESTART_MOST));
    store->deaths++;
}

static bool start_child(Store *store, const char *start, Problem *problem) {
    store->socket = child_spawn(store->program, store->place, start, &store->child);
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
    BatchHeader header = store->header;
    size_t total = sizeof header + store->batch.length;
    if (!store->ready || !store->committing || store->sent == total)
        return;
    size_t of_header = MIN(store->sent, sizeof header);
    size_t of_batch = store->sent - of_header;
    struct iovec parts[] = {
        {(char *)&header + of_header, sizeof header - of_header},
        {(char *)store->batch.bytes + of_batch, MIN(store->batch.length - of_batch, TRANSFER_MOST)},
    };
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t sent = sendmsg(store->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    store->sent += sent > 0 ? (size_t)sent : 0;
    if (store->awaits_space != (store->sent < total)) {
        store->awaits_space = store->sent < total;
        watch(store, EPOLL_CTL_MOD, store->socket, EPOLLIN | (store->awaits_space ? EPOLLOUT : 0));
    }
}

static void take_status(Store *store, const Report *report, const Problem *trouble) {
    if (!store->ready)
        store->ready_at = seconds_now();
    store->ready = true;
    if (store->committing && report->synced > store->synced) {
        store->committing = false;
        store->deaths = 0;
    }
    store->synced = report->synced;
    /* A store that failed is not well again just because it opens: the batch must get through. */
    if (store->health != STORE_FAILING || report->health == STORE_FAILING || !store->committing)
        set_health(store, report->health, trouble, report->room);
}

/* False if the child is to be let go. */
static bool take_report(Store *store, const Report *report, Span body) {
    Problem trouble;
    if (report->kind == REPORT_RECORDS) {
        Reader in = reader_of(body);
        for (Change change; change_take(&in, &change);)
            if (!store->load(store->context, &change, &trouble)) {
                set_health(store, STORE_FAILING, &trouble, 0);
                return false;
            }
        return true;
    }
    trouble.text[0] = '\0';
    strncat(trouble.text, body.bytes, MIN(body.length, sizeof trouble.text - 1));
    if (report->kind == REPORT_STATUS)
        take_status(store, report, &trouble);
    else
        set_health(store, report->health, &trouble, 0);
    return report->kind == REPORT_STATUS;
}

static void take_reports(Store *store) {
    for (Report report; buffer_length(&store->incoming) >= sizeof report;) {
        Span bytes = buffer_span(&store->incoming);
        memcpy(&report, bytes.bytes, sizeof report);
        if (bytes.length - sizeof report < report.length)
            return;
        if (take_report(store, &report, (Span){bytes.bytes + sizeof report, report.length}))
            buffer_consume(&store->incoming, sizeof report + report.length);
        else
            lose_child(store);
    }
}

static void note_death(Store *store) {
    lose_child(store);
    if (store->deaths > DEATHS_EXCUSED) {
        Problem problem;
        problem_set(&problem, "the store's process keeps dying");
        set_health(store, STORE_FAILING, &problem, 0);
    }
}

static void receive_some(Store *store, int flags) {
    char *tail = buffer_tail(&store->incoming, RECEIVE_MOST);
    ssize_t got = tail ? recv(store->socket, tail, RECEIVE_MOST, flags) : 0;
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        note_death(store);
    if (got > 0) {
        buffer_commit(&store->incoming, tail + got);
        take_reports(store);
    }
}

bool store_poll(Store *store) {
    if (store->socket < 0) {
        restart_if_due(store);
        return false;
    }
    bool was_committing = store->committing;
    receive_some(store, MSG_DONTWAIT);
    send_some(store);
    return was_committing && !store->committing;
}

void store_want_room(Store *store, size_t room) {
    store->wanted_room = room;
}

void store_submit(Store *store, Span changes) {
    store->committing = true;
    store->batch = changes.length ? changes : SPAN("");
    store->header = (BatchHeader){changes.length, store->wanted_room};
    store->sent = store->wanted_room = 0;
    send_some(store);
}

static bool prepare(Store *store, const char *program, const char *place, Problem *problem) {
    if ((store->program = strdup(program)) && (store->place = strdup(place)) &&
        (store->events = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
        (store->restart_timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) >= 0 &&
        watch(store, EPOLL_CTL_ADD, store->restart_timer, EPOLLIN))
        return true;
    return problem_set(problem, "cannot open the store: %s", strerror(errno));
}

/* Returns 0 or an errno value. A store that has no space to be made is empty, and so is loaded. */
static int await_load(Store *store, Problem *problem) {
    while (store->socket >= 0 && !store->ready)
        receive_some(store, 0);
    if (store->ready || store->ready_at || store->health == STORE_FULL)
        return 0;
    if (store->health == STORE_OK) {
        problem_set(problem, "the store's process died while loading %s", store->place);
        return EINTR;
    }
    *problem = store->trouble;
    return EIO;
}

Store *store_start(const char *program, const char *place, StoreLoader *load, void *context,
                   Problem *problem) {
    Store *store = malloc(sizeof *store);
    if (!store) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    *store = (Store){.load = load,
                     .context = context,
                     .folder_lock = -1,
                     .events = -1,
                     .restart_timer = -1,
                     .socket = -1};
    int error = prepare(store, program, place, problem) && start_child(store, CHILD_LOAD, problem)
                    ? await_load(store, problem)
                    : EIO;
    if (!error)
        return store;
    store_close(store);
    errno = error;
    return NULL;
}

Store *store_open(const char *folder, StoreLoader *load, void *context, Problem *problem) {
    char path[PATH_MAX];
    int lock = folder_claim(folder, path, problem);
    if (lock < 0) {
        errno = EIO;
        return NULL;
    }
    /* This link leads to the running program even after an upgrade has replaced its file. */
    Store *store = store_start("/proc/self/exe", path, load, context, problem);
    if (store)
        store->folder_lock = lock;
    else
        close(lock);
    return store;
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
    buffer_free(&store->incoming);
    free(store->program);
    free(store->place);
    free(store);
}
