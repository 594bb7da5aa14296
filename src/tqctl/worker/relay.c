#include "tqctl/worker/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/utf8.h"

#define LONGEST_WRITE_US 20000

static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    (void)number;
    interrupted = true;
}

void relay_init(Relay *relay) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    for (int i = 0; i < RELAY_STREAMS; i++)
        relay->streams[i].from = -1;
}

static void end_stream(Stream *stream) {
    if (stream->from >= 0)
        close(stream->from);
    stream->from = -1;
    stream->unread = stream->start = stream->end = 0;
}

bool relay_open(Relay *relay, const int to[RELAY_STREAMS], int job_ends[RELAY_STREAMS]) {
    relay->total = 0;
    relay->error = 0;
    relay->drops = false;
    for (int i = 0; i < RELAY_STREAMS; i++)
        end_stream(&relay->streams[i]);
    for (int i = 0; i < (to[0] == to[1] ? 1 : RELAY_STREAMS); i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        relay->streams[i].from = ends[0];
        relay->streams[i].to = to[i];
        job_ends[i] = job_ends[1] = ends[1];
    }
    return true;
}

static bool has_backlog(const Relay *relay, const Stream *stream) {
    return stream->start < stream->end && !relay->error && !relay->drops;
}

void relay_watch(const Relay *relay, struct pollfd sources[RELAY_STREAMS]) {
    for (int i = 0; i < RELAY_STREAMS; i++) {
        const Stream *stream = &relay->streams[i];
        sources[i] = has_backlog(relay, stream) ? (struct pollfd){stream->to, POLLOUT, 0}
                                                : (struct pollfd){stream->from, POLLIN, 0};
    }
}

static void remember(Relay *relay, const char *bytes, size_t length) {
    if (relay->copy && relay->total < RELAY_COPY_LIMIT) {
        size_t room = RELAY_COPY_LIMIT - relay->total;
        fwrite(bytes, 1, length < room ? length : room, relay->copy);
    }
    for (size_t i = length > RELAY_TAIL_SIZE ? length - RELAY_TAIL_SIZE : 0; i < length; i++)
        relay->tail[(relay->total + i) % RELAY_TAIL_SIZE] = bytes[i];
    relay->total += length;
}

static void fill(Relay *relay, Stream *stream) {
    ssize_t length = read(stream->from, stream->buffer, sizeof stream->buffer);
    if (length <= 0) {
        end_stream(stream);
        return;
    }
    stream->start = 0;
    stream->end = length;
    stream->unread -= stream->end < stream->unread ? stream->end : stream->unread;
    remember(relay, stream->buffer, stream->end);
}

/* Whole lines that a pipe takes in one piece, so that the lines of parallel jobs do not mix. */
static size_t next_piece(const Stream *stream) {
    const char *start = stream->buffer + stream->start;
    if (stream->end - stream->start <= PIPE_BUF)
        return stream->end - stream->start;
    const char *newline = memrchr(start, '\n', PIPE_BUF);
    return newline ? (size_t)(newline + 1 - start) : PIPE_BUF;
}

static void set_alarm(suseconds_t period) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period}, {0, period}}, NULL);
}

/* The output is shared with other processes, so it cannot be made non-blocking. An alarm cuts a
 * write short instead. */
static void flush(Relay *relay, Stream *stream) {
    interrupted = false;
    set_alarm(LONGEST_WRITE_US);
    while (has_backlog(relay, stream) && !interrupted) {
        ssize_t length = write(stream->to, stream->buffer + stream->start, next_piece(stream));
        if (length >= 0)
            stream->start += length;
        else if (errno == EAGAIN || errno == EINTR)
            break;
        else
            relay->error = errno;
    }
    set_alarm(0);
}

void relay_pump(Relay *relay, const struct pollfd sources[RELAY_STREAMS]) {
    for (int i = 0; i < RELAY_STREAMS; i++) {
        Stream *stream = &relay->streams[i];
        if (sources[i].revents && sources[i].events == POLLIN)
            fill(relay, stream);
        if (sources[i].revents && has_backlog(relay, stream))
            flush(relay, stream);
    }
}

void relay_mark(Relay *relay) {
    for (int i = 0; i < RELAY_STREAMS; i++) {
        Stream *stream = &relay->streams[i];
        int waiting = 0;
        if (stream->from >= 0 && ioctl(stream->from, FIONREAD, &waiting) == 0)
            stream->unread = waiting;
    }
}

bool relay_has_passed_mark(const Relay *relay) {
    for (int i = 0; i < RELAY_STREAMS; i++)
        if (relay->streams[i].unread > 0 || has_backlog(relay, &relay->streams[i]))
            return false;
    return true;
}

void relay_tail(const Relay *relay, char *text, size_t size) {
    size_t length = relay->total < size - 1 ? relay->total : size - 1;
    for (size_t i = 0; i < length; i++)
        text[i] = relay->tail[(relay->total - length + i) % RELAY_TAIL_SIZE];
    text[length] = '\0';
    /* One byte for one: a longer replacement would push text beyond the history's limit. */
    for (size_t at = 0; at < length;) {
        size_t taken = text[at] ? utf8_sequence_length(text + at, text + length) : 0;
        if (taken == 0)
            text[at++] = '?';
        at += taken;
    }
}
