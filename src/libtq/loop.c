/* The loop: the only place where callbacks run. A round waits for messages, and delivers those that
 * are there. The end of the connection is reported by the first round that finds none left. */
#include <errno.h>
#include <sys/eventfd.h>

#include "libtq/link.h"
#include "libtq/poll_fd.h"
#include "libtq/timers.h"

#define KEPT_BYTES (1024 * 1024) /* room for the backlog that is not given back after a peak */

#define LOST                                                                                       \
    SPAN("{\"ok\":false,\"error\":\"connection_lost\","                                            \
         "\"message\":\"the connection to tqd was lost\"}")

/* What ends a run of the loop, besides an error. */
typedef struct Goal {
    enum {
        GOAL_ONE_ROUND,
        GOAL_DRAINED,
        GOAL_QUIT
    } kind;
    int64_t timeout_us;
    size_t pending;
} Goal;

static void call(TqClient *client, TqCallback callback, const TqMessage *message, void *userdata) {
    tq_client_unlock(client, 0);
    callback(client, message, userdata);
    tq_client_lock(client);
}

/* While `firing` is set, a tq_cancel of that timer on another thread waits. */
static void call_for_timer(TqClient *client, TqTimerCallback callback, TqTimerId timer,
                           const TqMessage *message, void *userdata) {
    client->loop.firing = timer;
    tq_client_unlock(client, 0);
    callback(client, timer, message, userdata);
    tq_client_lock(client);
    client->loop.firing = 0;
    pthread_cond_broadcast(&client->loop.fired);
}

static void deliver_event(TqClient *client, const TqMessage *event) {
    TqTimerId timer = tq_timer_of_event(event);
    if (timer == 0 && client->loop.on_event)
        call(client, client->loop.on_event, event, client->loop.event_userdata);

    const Slot *found = tq_slots_find(&client->timers, timer);
    if (!found)
        return;
    Slot slot = *found;
    if (!slot.repeats || tq_message_get_bool(event, "last"))
        tq_slots_remove(&client->timers, timer);
    call_for_timer(client, slot.callback, timer, event, slot.userdata);
}

static int deliver_refusal(TqClient *client, TqTimerId timer, const TqMessage *refusal) {
    Loop *loop = &client->loop;
    /* Whoever cancelled the timer may have freed all that belongs to it. */
    if (timer != 0 && !tq_slots_remove(&client->timers, timer))
        return 0;
    if (loop->on_error) {
        call_for_timer(client, loop->on_error, timer, refusal, loop->error_userdata);
        return 0;
    }
    loop->refusal = tq_message_copy(refusal);
    return loop->refusal ? -EREMOTEIO : -ENOMEM;
}

static int deliver(TqClient *client, const Awaiter *to, const TqMessage *message) {
    if (to->kind == AWAITER_EVENT)
        deliver_event(client, message);
    else if (to->kind == AWAITER_CALLBACK)
        call(client, to->callback, message, to->userdata);
    else
        return deliver_refusal(client, to->kind == AWAITER_TIMER ? to->timer : 0, message);
    return 0;
}

/* Events of other kinds are for later clients to know. */
static bool is_known(const Incoming *incoming, const TqMessage *message) {
    Span kind;
    if (incoming->to.kind != AWAITER_EVENT)
        return true;
    kind.bytes = tq_message_get_string(message, "event", &kind.length);
    return span_equal(kind, SPAN("expired")) || span_equal(kind, SPAN("observed"));
}

/* A message that cannot be read for lack of memory stays for another try. */
static int deliver_next(TqClient *client) {
    Loop *loop = &client->loop;
    Incoming incoming = tq_backlog_peek(&loop->backlog);

    int result = tq_reader_read(&loop->reader, incoming.line);
    bool garbled = result == -EBADMSG;
    if (garbled) {
        tq_link_end(client, ENDING_BROKEN);
        result = tq_reader_read(&loop->reader, LOST);
    }
    if (result < 0)
        return result;

    if (is_known(&incoming, loop->reader.nodes))
        result = deliver(client, &incoming.to, loop->reader.nodes);
    client->inbox.unanswered -= incoming.to.kind < AWAITER_EVENT;
    tq_backlog_drop(&loop->backlog, &incoming);
    return result;
}

static int report_end(TqClient *client) {
    Loop *loop = &client->loop;
    if (client->link.ending == ENDING_HUNG_UP && client->link.writing == WRITING_CLOSED &&
        client->inbox.unanswered == 0 && client->timers.live == 0)
        return loop->end_result = -ESHUTDOWN;

    int result = tq_reader_read(&loop->reader, LOST);
    if (result < 0)
        return result;

    tq_slots_clear(&client->timers);
    for (Awaiter awaiter; tq_inbox_pop_awaiter(&client->inbox, &awaiter);)
        if (awaiter.kind == AWAITER_CALLBACK)
            call(client, awaiter.callback, loop->reader.nodes, awaiter.userdata);
    if (loop->on_error)
        call_for_timer(client, loop->on_error, 0, loop->reader.nodes, loop->error_userdata);
    return loop->end_result = -ECONNRESET;
}

static bool must_quit(TqClient *client, const Goal *goal) {
    return goal->kind == GOAL_QUIT && atomic_load(&client->loop.quit);
}

static bool is_reached(TqClient *client, const Goal *goal) {
    return must_quit(client, goal) ||
           (goal->kind == GOAL_DRAINED && client->inbox.unanswered <= goal->pending);
}

static bool has_work(TqClient *client, const void *goal) {
    return tq_client_has_backlog(client) || is_reached(client, goal);
}

static int run_round(TqClient *client, const Goal *goal) {
    Loop *loop = &client->loop;
    int result = tq_link_wait(client, &(Wait){has_work, goal, goal->timeout_us, true});
    if (result == -ECONNRESET)
        return report_end(client);
    if (result < 0)
        return result == -ETIMEDOUT || result == -EINTR ? 0 : result;

    if (buffer_length(&loop->backlog) == 0) {
        Buffer empty = loop->backlog;
        loop->backlog = client->inbox.backlog;
        client->inbox.backlog = empty;
    }
    int count = 0;
    for (; result == 0 && buffer_length(&loop->backlog) > 0 && !must_quit(client, goal); count++)
        result = deliver_next(client);
    if (loop->backlog.capacity > KEPT_BYTES)
        buffer_shrink(&loop->backlog);
    return result < 0 ? result : count;
}

static int run_rounds(TqClient *client, const Goal *goal) {
    if (goal->kind == GOAL_ONE_ROUND)
        return run_round(client, goal);

    while (!is_reached(client, goal)) {
        int result = run_round(client, goal);
        if (result < 0)
            return result;
    }
    if (goal->kind == GOAL_QUIT)
        atomic_store(&client->loop.quit, false);
    return 0;
}

static int run(TqClient *client, const Goal *goal) {
    Loop *loop = &client->loop;
    tq_client_lock(client);
    if (loop->running || loop->end_result < 0)
        return tq_client_unlock(client, loop->running ? -EBUSY : loop->end_result);
    /* A drain that has nothing to wait for writes nothing, which lets requests gather. */
    if (goal->kind == GOAL_DRAINED && is_reached(client, goal))
        return tq_client_unlock(client, 0);

    tq_message_free(loop->refusal);
    loop->refusal = NULL;
    loop->running = true;
    loop->thread = pthread_self();

    int result = run_rounds(client, goal);
    tq_link_write(client);

    loop->running = false;
    tq_poll_fd_update(client);
    return tq_client_unlock(client, result);
}

int tq_dispatch(TqClient *client, int64_t timeout_us) {
    return run(client, &(Goal){GOAL_ONE_ROUND, timeout_us, 0});
}

int tq_drain(TqClient *client, size_t pending) {
    return run(client, &(Goal){GOAL_DRAINED, TQ_FOREVER, pending});
}

int tq_loop(TqClient *client) {
    return run(client, &(Goal){GOAL_QUIT, TQ_FOREVER, 0});
}

void tq_quit(TqClient *client) {
    int saved_errno = errno;
    atomic_store(&client->loop.quit, true);
    eventfd_write(client->link.wake_fd, 1);
    errno = saved_errno;
}

const TqMessage *tq_get_refusal(TqClient *client) {
    tq_client_lock(client);
    const TqMessage *refusal = client->loop.refusal;
    tq_client_unlock(client, 0);
    return refusal;
}
