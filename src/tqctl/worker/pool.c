#include "tqctl/worker/pool.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/list.h"
#include "tqctl/worker/descendants.h"

#define IDLE_LIMIT 32
#define SWEEP_LIMIT 200
#define SWEEP_PERIOD_US 5000

#define SLOT_OF(item) CONTAINER_OF(item, Slot, link)

struct Slot {
    List link; /* in `idle` or `busy` */
    pid_t pid;
    int socket;
    void *task; /* NULL unless a job is running */
    bool is_idle;
};

struct Pool {
    SupervisorOptions options;
    struct rlimit files; /* the limit that jobs get */
    bool adopts;
    int epoll;
    List idle, busy;
    size_t idle_count;
};

Pool *pool_new(const SupervisorOptions *options) {
    Pool *pool = must(calloc(1, sizeof *pool));
    pool->options = *options;
    list_init(&pool->idle);
    list_init(&pool->busy);
    pool->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (pool->epoll < 0)
        fail(STATUS_FAILED, "cannot wait for jobs: %m");

    /* Each supervisor takes a descriptor. */
    getrlimit(RLIMIT_NOFILE, &pool->files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){pool->files.rlim_max, pool->files.rlim_max});

    /* The processes of a supervisor that is killed fall to the worker. It can know them only if it
     * came without children, which a shell leaves it in `exec tqctl work ... > >(logger)`. */
    pool->adopts = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0;
    if (pool->adopts)
        descendants_adopt();
    return pool;
}

int pool_fd(const Pool *pool) {
    return pool->epoll;
}

static void set_idle(Pool *pool, Slot *slot, bool is_idle) {
    pool->idle_count = pool->idle_count + is_idle - slot->is_idle;
    slot->is_idle = is_idle;
    list_append(is_idle ? &pool->idle : &pool->busy, &slot->link);
}

/* A supervisor ends when its socket is closed. */
static void slot_free(Pool *pool, Slot *slot) {
    pool->idle_count -= slot->is_idle;
    list_remove(&slot->link);
    epoll_ctl(pool->epoll, EPOLL_CTL_DEL, slot->socket, NULL);
    close(slot->socket);
    free(slot);
}

static Slot *slot_new(Pool *pool) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    Slot *slot = must(calloc(1, sizeof *slot));
    list_init(&slot->link);
    slot->socket = ends[0];
    struct epoll_event interest = {EPOLLIN, {.ptr = slot}};
    slot->pid = epoll_ctl(pool->epoll, EPOLL_CTL_ADD, slot->socket, &interest) == 0 ? fork() : -1;
    if (slot->pid == 0) {
        setrlimit(RLIMIT_NOFILE, &pool->files);
        supervisor_main(ends[1], &pool->options);
    }
    int error = errno;
    close(ends[1]);
    if (slot->pid > 0)
        return slot;
    slot_free(pool, slot);
    errno = error;
    return NULL;
}

/* A failure means that the supervisor has died, which its socket will show. */
static void send_order(const Slot *slot, Order order, Span bytes) {
    struct iovec parts[] = {{&order, sizeof order}, {(char *)bytes.bytes, bytes.length}};
    sendmsg(slot->socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
}

Slot *pool_start(Pool *pool, Span event_json, void *task) {
    Slot *slot = pool->idle_count ? SLOT_OF(pool->idle.previous) : slot_new(pool);
    if (slot) {
        set_idle(pool, slot, false);
        slot->task = task;
        send_order(slot, (Order)event_json.length, event_json);
    }
    return slot;
}

void slot_stop(Slot *slot) {
    send_order(slot, ORDER_STOP, SPAN(""));
}

void pool_stop_all(Pool *pool) {
    LIST_FOR_EACH (link, &pool->busy)
        if (SLOT_OF(link)->task)
            slot_stop(SLOT_OF(link));
}

static bool list_has_process(const List *slots, pid_t pid) {
    LIST_FOR_EACH (link, slots)
        if (SLOT_OF(link)->pid == pid)
            return true;
    return false;
}

static bool is_supervisor(void *context, pid_t pid) {
    const Pool *pool = context;
    return list_has_process(&pool->busy, pid) || list_has_process(&pool->idle, pid);
}

static void clear_up_after(Pool *pool, Slot *slot) {
    /* Its children pass to the worker only once it has quite ended. */
    waitpid(slot->pid, NULL, 0);
    slot_free(pool, slot);
    for (int i = 0; i < SWEEP_LIMIT && pool->adopts; i++) {
        if (descendants_signal(SIGKILL, 0, is_supervisor, pool) == 0)
            break;
        usleep(SWEEP_PERIOD_US);
    }
}

static bool receive_report(const Slot *slot, Report *report) {
    return recv(slot->socket, report, sizeof *report, MSG_WAITALL) == sizeof *report;
}

void *pool_next_report(Pool *pool, Report *report) {
    struct epoll_event event;
    if (epoll_wait(pool->epoll, &event, 1, 0) != 1)
        return NULL;
    Slot *slot = event.data.ptr;
    void *task = slot->task;
    slot->task = NULL;
    if (!receive_report(slot, report)) {
        *report = (Report){.verdict = VERDICT_RETRY, .reason = "its supervisor was killed"};
        clear_up_after(pool, slot);
    } else if (report->kind != REPORT_LINGERING && pool->idle_count < IDLE_LIMIT) {
        set_idle(pool, slot, true);
    } else if (report->kind != REPORT_LINGERING) {
        slot_free(pool, slot);
    }
    return task;
}

void pool_free(Pool *pool) {
    list_splice_front(&pool->busy, &pool->idle);
    LIST_FOR_EACH (link, &pool->busy)
        send_order(SLOT_OF(link), ORDER_QUIT, SPAN(""));
    for (List *link = pool->busy.next, *next; link != &pool->busy; link = next) {
        next = link->next;
        waitpid(SLOT_OF(link)->pid, NULL, 0);
        slot_free(pool, SLOT_OF(link));
    }
    close(pool->epoll);
    free(pool);
}
