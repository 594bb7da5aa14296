#include "tqctl/worker/consumer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tqctl/output/times.h"

#define DEFAULT_LEASE (30 * MINUTE)
#define SHORTEST_LEASE (10 * MILLISECOND)
#define EXTENSIONS_PER_LEASE 3
#define RECONNECT_PERIOD (250 * MILLISECOND)

struct Delivery {
    LIST_ENTRY(Delivery) link; /* in `held`, unless it is an orphan */
    int64_t receipt;           /* 0 for an orphan */
};

struct Consumer {
    const Arguments *arguments;
    const ConsumerHooks *hooks;
    void *context;
    TqRequest *subscribe, *unsubscribe, *ping;
    Micros lease;
    int64_t capacity;
    int64_t to_take; /* what is left of --count */
    int64_t orphan_count;
    bool stopping;
    Status status;
    Micros wake_at; /* to extend leases, or to reconnect */

    TqClient *client; /* NULL between connections, and then the rest is zero */
    LIST_HEAD(, Delivery) held;
    int64_t held_count;
    int64_t prefetch;
    bool broken;
    bool unconfirmed; /* something was sent after the latest ping */
    bool pinging;
};

static void note_sent(Consumer *consumer, int result) {
    consumer->unconfirmed = true;
    consumer->broken |= result < 0;
}

static bool takes_more(const Consumer *consumer) {
    return !consumer->stopping && consumer->to_take > 0;
}

static void update_prefetch(Consumer *consumer) {
    int64_t wanted = takes_more(consumer) ? consumer->capacity - consumer->orphan_count : 0;
    if (wanted - consumer->held_count > consumer->to_take)
        wanted = consumer->held_count + consumer->to_take;
    if (!consumer->client || wanted == consumer->prefetch)
        return;
    consumer->prefetch = wanted;
    tq_request_set_integer(consumer->subscribe, "prefetch", wanted);
    note_sent(consumer, tq_send(consumer->client,
                                wanted ? consumer->subscribe : consumer->unsubscribe, NULL, NULL));
}

void consumer_settle(Consumer *consumer, Delivery *delivery, const char *reason) {
    int64_t receipt = delivery->receipt;
    if (receipt) {
        LIST_REMOVE(delivery, link);
        consumer->held_count--;
    } else {
        consumer->orphan_count--;
    }
    free(delivery);
    update_prefetch(consumer);
    if (receipt)
        note_sent(consumer, reason ? tq_retry(consumer->client, receipt, reason)
                                   : tq_ack(consumer->client, receipt));
}

void consumer_stop(Consumer *consumer, Status status) {
    consumer->stopping = true;
    if (status != STATUS_OK)
        consumer->status = status;
    update_prefetch(consumer);
}

static void wake_to_extend(Consumer *consumer) {
    bool extends = consumer->lease > 0 && consumer->held_count > 0;
    consumer->wake_at = extends ? clock_elapsed() + consumer->lease / EXTENSIONS_PER_LEASE : NEVER;
}

static void on_event(TqClient *client, const TqMessage *event, void *context) {
    (void)client;
    Consumer *consumer = context;
    int64_t receipt = message_number(event, "receipt");
    if (!receipt || consumer->broken || !span_equal(message_text(event, "event"), SPAN("expired")))
        return;
    if (consumer->to_take == 0 ||
        consumer->held_count + consumer->orphan_count >= consumer->capacity) {
        /* The daemon no longer counts what is held here. A new connection agrees with it again. */
        notice("a lease lapsed while tqctl was stalled");
        consumer->broken = true;
        return;
    }
    Delivery *delivery = must(calloc(1, sizeof *delivery));
    delivery->receipt = receipt;
    LIST_INSERT_HEAD(&consumer->held, delivery, link);
    consumer->held_count++;
    consumer->to_take--;
    if (consumer->wake_at == NEVER)
        wake_to_extend(consumer);
    update_prefetch(consumer);
    consumer->hooks->deliver(consumer->context, consumer, delivery, event);
}

static void on_error(TqClient *client, TqTimerId timer, const TqMessage *error, void *context) {
    (void)client, (void)timer;
    Consumer *consumer = context;
    if (message_is_connection_lost(error)) {
        consumer->broken = true;
        return;
    }
    notice("%s (%s)", message_text(error, "message").bytes, tq_message_get_error(error));
    /* The refused request may be the subscription itself, which then needs no ending. */
    if (consumer->held_count == 0)
        consumer->prefetch = 0;
    consumer_stop(consumer, STATUS_FAILED);
}

static void attach(Consumer *consumer, TqClient *client) {
    consumer->client = client;
    consumer->wake_at = NEVER;
    tq_on_event(client, on_event, consumer);
    tq_on_error(client, on_error, consumer);
    update_prefetch(consumer);
}

static void detach(Consumer *consumer) {
    notice("the connection to the daemon was lost%s%s",
           consumer->held_count ? "; running jobs will be delivered again" : "",
           takes_more(consumer) ? "; reconnecting" : "");
    if (consumer->to_take == 0)
        consumer->status = STATUS_NO_DAEMON;
    for (Delivery *each = LIST_FIRST(&consumer->held); each; each = LIST_NEXT(each, link))
        each->receipt = 0;
    LIST_INIT(&consumer->held);
    consumer->orphan_count += consumer->held_count;
    consumer->held_count = consumer->prefetch = 0;
    tq_close(consumer->client);
    consumer->client = NULL;
    consumer->broken = consumer->unconfirmed = consumer->pinging = false;
    consumer->wake_at = clock_elapsed() + RECONNECT_PERIOD;
}

static void on_wake(Consumer *consumer) {
    TqClient *client = consumer->client;
    if (client) {
        for (Delivery *each = LIST_FIRST(&consumer->held); each; each = LIST_NEXT(each, link))
            note_sent(consumer, tq_extend(client, each->receipt));
        wake_to_extend(consumer);
    } else if (!takes_more(consumer)) {
        consumer->wake_at = NEVER;
    } else if (tq_connect(daemon_socket(consumer->arguments), &client) == 0) {
        notice("reconnected");
        attach(consumer, client);
    } else {
        consumer->wake_at = clock_elapsed() + RECONNECT_PERIOD;
    }
}

static void on_pong(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    Consumer *consumer = context;
    consumer->pinging = false;
    consumer->broken |= tq_message_get_error(reply) != NULL;
}

static bool is_winding_up(const Consumer *consumer) {
    return !takes_more(consumer) && consumer->held_count + consumer->orphan_count == 0;
}

/* Replies come in order, so the reply to a ping proves that every settlement before it is safe on
 * disk, and that no delivery is still on its way. */
static void confirm(Consumer *consumer) {
    if (!consumer->unconfirmed || consumer->pinging)
        return;
    note_sent(consumer, tq_send(consumer->client, consumer->ping, on_pong, consumer));
    consumer->unconfirmed = false;
    consumer->pinging = true;
}

/* SIGPIPE is blocked with them, so that a closed output is an error and not the end. */
static int open_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGPIPE);
    signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, children would leave no status */
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        fail(STATUS_FAILED, "cannot wait for signals: %m");
    return fd;
}

/* Returns false if a signal asks to leave without waiting any longer for the daemon. */
static bool take_signals(Consumer *consumer, int fd) {
    const ConsumerHooks *hooks = consumer->hooks;
    bool children_ended = false;
    for (struct signalfd_siginfo info; read(fd, &info, sizeof info) > 0;) {
        int number = (int)info.ssi_signo;
        children_ended |= number == SIGCHLD;
        if (number != SIGTERM && number != SIGINT)
            continue;
        if (consumer->stopping && is_winding_up(consumer))
            return false;
        if (consumer->stopping && number == SIGINT && hooks->on_impatience)
            hooks->on_impatience(consumer->context);
        else if (!consumer->stopping && consumer->held_count + consumer->orphan_count > 0)
            notice("stopping once the running jobs have finished");
        consumer_stop(consumer, STATUS_OK);
    }
    /* Last, so that a job's end makes no room for another if a stop came with it. */
    if (children_ended && hooks->on_child)
        hooks->on_child(consumer->context, consumer);
    return true;
}

static void run_loop(Consumer *consumer, int signals) {
    for (;;) {
        if (consumer->client) {
            if (is_winding_up(consumer))
                confirm(consumer);
            if (tq_dispatch(consumer->client, 0) < 0 || consumer->broken)
                detach(consumer);
        }
        if (is_winding_up(consumer) && !consumer->pinging) {
            if (!consumer->unconfirmed)
                return;
            continue;
        }
        struct pollfd sources[] = {
            {signals, POLLIN, 0},
            {consumer->client ? tq_get_fd(consumer->client) : -1, POLLIN, 0},
        };
        if (poll(sources, COUNT_OF(sources), clock_timeout_until(consumer->wake_at)) < 0 &&
            errno != EINTR)
            fail(STATUS_FAILED, "cannot wait for the daemon: %m");
        if (sources[0].revents && !take_signals(consumer, signals))
            return;
        if (clock_elapsed() >= consumer->wake_at)
            on_wake(consumer);
    }
}

Status consumer_run(const Arguments *arguments, int64_t capacity, const ConsumerHooks *hooks,
                    void *context) {
    Consumer consumer = {
        .arguments = arguments,
        .hooks = hooks,
        .context = context,
        .subscribe = request_for_queue("subscribe", arguments->operands[0], arguments),
        .unsubscribe = request_for_queue("unsubscribe", arguments->operands[0], arguments),
        .ping = must(tq_request_new("ping")),
        .lease = option_duration(arguments, &lease_option, DEFAULT_LEASE),
        .capacity = capacity,
        .to_take = option_number(arguments, &count_option, INT64_MAX),
    };
    if (consumer.lease != 0 && consumer.lease < SHORTEST_LEASE)
        fail(STATUS_USAGE, "--lease must be at least 10ms, or 0 for no limit");
    tq_request_set_micros(consumer.subscribe, "lease", consumer.lease);

    int signals = open_signals();
    attach(&consumer, daemon_connect(arguments));
    run_loop(&consumer, signals);
    close(signals);
    tq_close(consumer.client);
    tq_request_free(consumer.subscribe);
    tq_request_free(consumer.unsubscribe);
    tq_request_free(consumer.ping);
    return consumer.status;
}
