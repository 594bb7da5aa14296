#include "tqctl/commands/follow.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tqctl/output/clock.h"
#include "tqctl/output/event.h"

#define RECONNECT_PERIOD (250 * MILLISECOND)
/* Behind this much, events are left with the daemon, which drops an observer's. */
#define OUTPUT_LIMIT (256 * 1024)
#define WRITES_PER_TURN 64

typedef struct Loop {
    Follower *follower;
    FILE *stream; /* appends to the follower's output */
    Micros wake_at;
    int write_error;
} Loop;

static size_t lines_waiting(const Follower *follower) {
    return buffer_length(&follower->receipts) / sizeof(int64_t);
}

/* The buffer holds nothing but receipts, so they are aligned. */
static int64_t *receipts_waiting(const Follower *follower) {
    return (int64_t *)buffer_span(&follower->receipts).bytes;
}

static ssize_t append_output(void *output, const char *bytes, size_t length) {
    buffer_append(output, (Span){bytes, length});
    return (ssize_t)length;
}

static void on_event(TqClient *client, const TqMessage *event, void *context) {
    (void)client;
    Loop *loop = context;
    Follower *follower = loop->follower;
    if ((int64_t)lines_waiting(follower) >= follower->to_print)
        return;
    int64_t receipt = message_number(event, "receipt");
    event_write(loop->stream, event, has_option(follower->arguments, &json_option));
    fflush(loop->stream);
    buffer_append(&follower->receipts, (Span){(const char *)&receipt, sizeof receipt});
    must(follower->output.failed || follower->receipts.failed ? NULL : follower);
}

static void on_error(TqClient *client, TqTimerId timer, const TqMessage *error, void *context) {
    (void)client, (void)timer, (void)context;
    if (!message_is_connection_lost(error))
        daemon_check_reply(error);
}

static void attach(Loop *loop, TqClient *client) {
    Follower *follower = loop->follower;
    follower->client = client;
    tq_on_event(client, on_event, loop);
    tq_on_error(client, on_error, NULL);
    loop->wake_at = follower->period ? clock_elapsed() + follower->period : NEVER;
    follower->hooks->on_connect(follower);
}

static void detach(Loop *loop) {
    Follower *follower = loop->follower;
    notice("the connection to the daemon was lost; reconnecting");
    tq_close(follower->client);
    follower->client = NULL;
    for (size_t i = 0; i < lines_waiting(follower); i++)
        receipts_waiting(follower)[i] = 0;
    loop->wake_at = clock_elapsed() + RECONNECT_PERIOD;
}

static void on_wake(Loop *loop) {
    Follower *follower = loop->follower;
    TqClient *client;
    if (follower->client) {
        follower->hooks->on_waiting(follower, receipts_waiting(follower), lines_waiting(follower));
        loop->wake_at = clock_elapsed() + follower->period;
    } else if (tq_connect(daemon_socket(follower->arguments), &client) == 0) {
        notice("reconnected");
        attach(loop, client);
    } else {
        loop->wake_at = clock_elapsed() + RECONNECT_PERIOD;
    }
}

static bool output_has_room(void) {
    return poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0) > 0;
}

/* Writes whole lines where it can, so that a stop cuts none short. Returns how many it ended. */
static size_t write_chunk(Loop *loop) {
    Buffer *output = &loop->follower->output;
    Span text = buffer_span(output);
    size_t length = text.length < PIPE_BUF ? text.length : PIPE_BUF;
    const char *newline = memrchr(text.bytes, '\n', length);
    ssize_t written =
        write(STDOUT_FILENO, text.bytes, newline ? (size_t)(newline + 1 - text.bytes) : length);
    if (written < 0) {
        loop->write_error = errno == EAGAIN || errno == EINTR ? 0 : errno;
        return 0;
    }
    size_t lines = 0;
    for (const char *at = text.bytes; (at = memchr(at, '\n', text.bytes + written - at)); at++)
        lines++;
    buffer_consume(output, written);
    return lines;
}

static void write_output(Loop *loop) {
    Follower *follower = loop->follower;
    size_t lines = 0;
    for (int i = 0; i < WRITES_PER_TURN && buffer_length(&follower->output) > 0 &&
                    !loop->write_error && output_has_room();
         i++)
        lines += write_chunk(loop);
    if (lines == 0)
        return;
    follower->to_print -= (int64_t)lines;
    if (follower->client && follower->hooks->on_printed)
        follower->hooks->on_printed(follower, receipts_waiting(follower), lines);
    buffer_consume(&follower->receipts, lines * sizeof(int64_t));
}

/* Returns false for a signal. */
static bool wait_for_work(Loop *loop, int signals) {
    Follower *follower = loop->follower;
    size_t backlog = buffer_length(&follower->output);
    /* A subscriber's prefetch bounds its backlog, and it has replies to read. */
    bool reads = follower->client && (backlog < OUTPUT_LIMIT || follower->hooks->on_printed);
    struct pollfd sources[] = {
        {signals, POLLIN, 0},
        {reads ? tq_get_fd(follower->client) : -1, POLLIN, 0},
        {STDOUT_FILENO, backlog ? POLLOUT : 0, 0},
    };
    if (poll(sources, COUNT_OF(sources), clock_timeout_until(loop->wake_at)) < 0 && errno != EINTR)
        fail(STATUS_FAILED, "cannot wait for the daemon: %m");
    if (sources[2].revents & (POLLERR | POLLHUP | POLLNVAL))
        loop->write_error = EPIPE;
    if (sources[1].revents && tq_dispatch(follower->client, 0) < 0)
        detach(loop);
    return !sources[0].revents;
}

/* Closing the writing side hands back all that is held, or is still on its way here. The daemon
 * closes its side once the acknowledgements are on disk. A second signal ends the wait. */
static bool hand_back(TqClient *client, int signals) {
    tq_on_event(client, NULL, NULL);
    int result = tq_shutdown(client);
    for (struct signalfd_siginfo taken; read(signals, &taken, sizeof taken) > 0;)
        continue;
    struct pollfd sources[] = {{signals, POLLIN, 0}, {tq_get_fd(client), POLLIN, 0}};
    while (result >= 0 && !sources[0].revents) {
        poll(sources, COUNT_OF(sources), -1);
        result = tq_dispatch(client, 0);
    }
    return result == -ESHUTDOWN;
}

static int open_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    /* A blocked signal arrives even if it is ignored, as nohup(1) has this one. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        sigaddset(&signals, SIGHUP);
        signal(SIGHUP, SIG_DFL);
    }
    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        fail(STATUS_FAILED, "cannot wait for signals: %m");
    return fd;
}

Status follower_run(Follower *follower) {
    Loop loop = {follower,
                 .stream = must(fopencookie(&follower->output, "w",
                                            (cookie_io_functions_t){.write = append_output}))};
    follower->to_print = option_number(follower->arguments, &count_option, INT64_MAX);
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
        fail(STATUS_FAILED, "cannot write the output: %m");
    attach(&loop, daemon_connect(follower->arguments));
    int signals = open_signals();
    while (follower->to_print > 0 && !loop.write_error && wait_for_work(&loop, signals)) {
        write_output(&loop);
        if (clock_elapsed() >= loop.wake_at)
            on_wake(&loop);
    }
    bool settled =
        !follower->hooks->on_printed || (follower->client && hand_back(follower->client, signals));
    tq_close(follower->client);
    close(signals);
    fclose(loop.stream);
    buffer_free(&follower->output);
    buffer_free(&follower->receipts);

    /* A reader that has had enough, as head(1) has, is no failure for one who only looks. */
    if (loop.write_error && (loop.write_error != EPIPE || follower->hooks->on_printed))
        fail(STATUS_FAILED, "cannot write the output: %s", strerror(loop.write_error));
    if (!settled && follower->to_print == 0)
        fail(STATUS_NO_DAEMON,
             "the connection to the daemon was lost; the last lines may come again");
    return STATUS_OK;
}
