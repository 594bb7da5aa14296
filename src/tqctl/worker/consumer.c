#include "tqctl/worker/consumer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tqctl/output/clock.h"

/* Well within the second for which a restarted daemon lets its workers reclaim. */
#define RECONNECT_PERIOD (200 * MILLISECOND)
/* How long a consumer with nothing else to do waits for a daemon to report its last jobs to. */
#define LAST_REPORT_WAIT (10 * SECOND)

struct Consumer {
    ConsumerOptions options;
    Deliveries held;
    int64_t prefetch; /* as the daemon has it */
    int64_t to_take;  /* what is left of --count */
    bool stopping;
    bool has_connected;
    Status status;
    Micros connect_at, give_up_at;
};

/* ---- Taking and settling ---- */

static bool takes_more(const Consumer *consumer) {
    return !consumer->stopping && consumer->to_take > 0;
}

static bool is_winding_up(const Consumer *consumer) {
    return !takes_more(consumer) && consumer->held.running_count == 0;
}

/* `leaving` is how many of the deliveries that the daemon counts are about to be settled. */
static void update_prefetch(Consumer *consumer, int64_t leaving) {
    Deliveries *held = &consumer->held;
    int64_t most = consumer->options.capacity - held->lost_count;
    int64_t staying = held->running_count - held->lost_count - leaving;
    int64_t wanted = most - staying < consumer->to_take ? most : staying + consumer->to_take;
    if (!takes_more(consumer) || held->reclaiming > 0)
        wanted = 0;
    if (!held->client || wanted == consumer->prefetch)
        return;
    consumer->prefetch = wanted;
    if (wanted)
        deliveries_subscribe(held, wanted);
    else
        deliveries_unsubscribe(held);
}

void consumer_settle(Consumer *consumer, Delivery *delivery, Verdict verdict, const char *reason,
                     const char *result) {
    update_prefetch(consumer, !delivery_is_lost(delivery));
    deliveries_settle(&consumer->held, delivery, verdict, reason, result);
}

void consumer_stop(Consumer *consumer, Status status) {
    consumer->stopping = true;
    if (status != STATUS_OK)
        consumer->status = status;
    update_prefetch(consumer, 0);
}

static void on_event(TqClient *client, const TqMessage *event, void *context) {
    (void)client;
    Consumer *consumer = context;
    Deliveries *held = &consumer->held;
    if (!message_number(event, "receipt") || held->broken ||
        !span_equal(message_text(event, "event"), SPAN("expired")))
        return;
    if (consumer->to_take == 0 || held->running_count >= consumer->options.capacity ||
        deliveries_include(held, message_number(event, "id"), message_number(event, "due_us"))) {
        deliveries_note_lapse(held);
        return;
    }
    Delivery *delivery = deliveries_add(held, event);
    consumer->to_take--;
    update_prefetch(consumer, 0);
    consumer->options.deliver(consumer->options.context, consumer, delivery, event);
}

/* ---- The connection ---- */

static void on_error(TqClient *client, TqTimerId timer, const TqMessage *error, void *context) {
    (void)client, (void)timer;
    Consumer *consumer = context;
    if (message_is_connection_lost(error)) {
        consumer->held.broken = true;
        return;
    }
    notice("%s (%s)", message_text(error, "message").bytes, tq_message_get_error(error));
    /* The refused request may be the subscription itself, which then needs no ending. */
    if (consumer->held.running_count == 0)
        consumer->prefetch = 0;
    consumer_stop(consumer, STATUS_FAILED);
}

static void attach(Consumer *consumer, TqClient *client) {
    if (consumer->has_connected)
        notice("reconnected");
    else if (consumer->options.on_first_connection)
        consumer->options.on_first_connection(client);
    consumer->has_connected = true;
    consumer->give_up_at = NEVER;
    tq_on_event(client, on_event, consumer);
    tq_on_error(client, on_error, consumer);
    keeper_set(consumer->options.keeper, client);
    deliveries_attach(&consumer->held, client);
}

static void detach(Consumer *consumer) {
    notice("the connection to the daemon was lost; reconnecting");
    keeper_set(consumer->options.keeper, NULL);
    deliveries_detach(&consumer->held);
    consumer->prefetch = 0;
    consumer->connect_at = clock_elapsed() + RECONNECT_PERIOD;
}

static void connect_first(Consumer *consumer) {
    const char *path = daemon_socket(consumer->held.arguments);
    TqClient *client;
    int error = -tq_connect(path, &client);
    if (error == ENOENT || error == ECONNREFUSED)
        notice("no daemon is listening at %s; waiting for one", path);
    else
        attach(consumer, error ? daemon_connect(consumer->held.arguments) : client);
}

/* ---- Signals ---- */

/* SIGPIPE is blocked with them, so that a closed output is an error and not the end. */
static int open_signals(void) {
    static const int taken[] = {SIGTERM, SIGINT, SIGQUIT, SIGCHLD, SIGPIPE};
    sigset_t signals;
    sigemptyset(&signals);
    for (const int *number = taken; number < END_OF(taken); number++)
        sigaddset(&signals, *number);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as by nohup */
        sigaddset(&signals, SIGHUP);
    signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, children would leave no status */
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        fail(STATUS_FAILED, "cannot wait for signals: %m");
    return fd;
}

static void obey_stop_signal(Consumer *consumer, int number) {
    if ((consumer->stopping || number == SIGQUIT) && is_winding_up(consumer))
        consumer->give_up_at = 0;
    else if (number == SIGQUIT || (consumer->stopping && number == SIGINT))
        consumer->options.on_impatience(consumer->options.context);
    else if (!consumer->stopping && consumer->held.running_count > 0)
        notice("stopping once the running jobs have finished");
    consumer_stop(consumer, STATUS_OK);
}

static void take_signals(Consumer *consumer, int fd) {
    for (struct signalfd_siginfo info; read(fd, &info, sizeof info) > 0;) {
        if (info.ssi_signo == SIGCHLD)
            consumer->options.on_child();
        else if (info.ssi_signo != SIGPIPE)
            obey_stop_signal(consumer, (int)info.ssi_signo);
    }
}

/* ---- The loop ---- */

/* Both do what is due, and return when to be called again at the latest. */
static Micros step_connected(Consumer *consumer) {
    Deliveries *held = &consumer->held;
    deliveries_confirm(held);
    if (tq_dispatch(held->client, 0) < 0 || held->broken) {
        detach(consumer);
        return 0;
    }
    update_prefetch(consumer, 0);
    Micros next = deliveries_tend(held, clock_elapsed());
    deliveries_confirm(held);
    return next;
}

static Micros step_disconnected(Consumer *consumer) {
    Micros now = clock_elapsed();
    if (is_winding_up(consumer) && consumer->give_up_at == NEVER)
        consumer->give_up_at = now + LAST_REPORT_WAIT;
    if (now < consumer->connect_at)
        return consumer->connect_at;
    consumer->connect_at = now + RECONNECT_PERIOD;
    TqClient *client;
    if (tq_connect(daemon_socket(consumer->held.arguments), &client) >= 0)
        attach(consumer, client);
    return 0;
}

static bool is_finished(const Consumer *consumer) {
    const Deliveries *held = &consumer->held;
    bool is_confirmed = !held->pinging && !held->unconfirmed && list_empty(&held->settled);
    return is_winding_up(consumer) && (is_confirmed || clock_elapsed() >= consumer->give_up_at);
}

static void run_loop(Consumer *consumer, int signals) {
    const Deliveries *held = &consumer->held;
    for (;;) {
        Micros wake_at = held->client ? step_connected(consumer) : step_disconnected(consumer);
        if (is_finished(consumer))
            return;
        struct pollfd sources[] = {
            {signals, POLLIN, 0},
            {consumer->options.fd, POLLIN, 0},
            {held->client ? tq_get_fd(held->client) : -1, POLLIN, 0},
        };
        if (poll(sources, COUNT_OF(sources), clock_timeout_until(wake_at)) < 0 && errno != EINTR)
            fail(STATUS_FAILED, "cannot wait for the daemon: %m");
        /* Signals first, so that a job's end makes no room for another if a stop came with it. */
        if (sources[0].revents)
            take_signals(consumer, signals);
        if (sources[1].revents)
            consumer->options.on_readable(consumer->options.context, consumer);
    }
}

Status consumer_run(const Arguments *arguments, const ConsumerOptions *options) {
    /* A bad queue or owner is refused now, and not once a daemon has appeared. */
    tq_request_free(request_for_queue("subscribe", options->queue, arguments));
    Consumer consumer = {
        .options = *options,
        .held = {arguments, options->queue, options->lease, options->on_lost, options->on_overrun,
                 .client = NULL},
        .to_take = option_number(arguments, &count_option, INT64_MAX),
        .give_up_at = NEVER,
    };
    deliveries_init(&consumer.held);

    int signals = open_signals();
    connect_first(&consumer);
    run_loop(&consumer, signals);
    close(signals);
    keeper_set(options->keeper, NULL);
    if (deliveries_finish(&consumer.held))
        return consumer.status;
    notice("the daemon has not confirmed the last jobs, so it may deliver them again");
    return STATUS_NO_DAEMON;
}
