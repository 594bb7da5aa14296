#include "driver.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"

typedef struct Drive {
    Lane *lanes;
    size_t count;
    size_t window;
    const Reading *reading;
    Habit habit;
    int epoll;
    size_t unanswered;
    Outcome outcome;
} Drive;

void lane_end_request(Lane *lane) {
    size_t end = buffer_length(&lane->script);
    put_span(&lane->ends, (Span){(const char *)&end, sizeof end});
}

static size_t lane_requests(const Lane *lane) {
    return buffer_length(&lane->ends) / sizeof(size_t);
}

static void watch(Drive *drive, Lane *lane, int operation) {
    struct epoll_event event = {EPOLLIN | (lane->is_blocked ? EPOLLOUT : 0), {.ptr = lane}};
    must(epoll_ctl(drive->epoll, operation, lane->link.fd, &event), "watch a connection");
}

static void fill_window(Drive *drive, Lane *lane) {
    size_t allowed = lane->answered + drive->window;
    if (drive->habit.rate && lane->released < allowed)
        allowed = lane->released;
    Span script = buffer_span(&lane->script);
    const size_t *ends = (const size_t *)buffer_span(&lane->ends).bytes;
    size_t end = allowed < lane_requests(lane) ? ends[allowed - 1] : script.length;
    if (lane->written == end)
        return;
    ssize_t sent = send(lane->link.fd, script.bytes + lane->written, end - lane->written,
                        MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0 || errno != EAGAIN)
        lane->written += must(sent, "write to a server");
    if (lane->is_blocked != (lane->written < end)) {
        lane->is_blocked = !lane->is_blocked;
        watch(drive, lane, EPOLL_CTL_MOD);
    }
}

static void count_answer(Drive *drive, Lane *lane, Span line) {
    const Reading *reading = drive->reading;
    if (lane->answered == lane_requests(lane))
        fail_on_line(line);
    if (reading->has_number) {
        size_t skip = reading->answer.length;
        uint64_t number = leading_number((Span){line.bytes + skip, line.length - skip});
        drive->outcome.sum += number;
        if (reading->ids)
            reading->ids[lane->answered * drive->count + (lane - drive->lanes)] = number;
    }
    lane->answered++;
    drive->unanswered--;
}

static void count_expiry(Drive *drive, Lane *lane, Span line) {
    drive->outcome.expiries++;
    if (drive->reading->settle) {
        drive->reading->settle(lane, line, drive->reading->context);
        drive->unanswered++;
    }
}

static bool is_kind(Span line, Span start) {
    return start.length && span_starts_with(line, start);
}

static void read_replies(Drive *drive, Lane *lane) {
    const Reading *reading = drive->reading;
    link_fill(&lane->link);
    for (Span line; link_take_line(&lane->link, &line);) {
        if (is_kind(line, reading->answer) || is_kind(line, reading->settled))
            count_answer(drive, lane, line);
        else if (is_kind(line, reading->expiry))
            count_expiry(drive, lane, line);
        else if (span_starts_with(line, reading->refusal))
            fail_on_line(line);
    }
    if (drive->habit.reconnects && lane->answered < lane_requests(lane)) {
        link_reopen(&lane->link);
        watch(drive, lane, EPOLL_CTL_ADD);
    }
}

/* False if none became ready in that time. */
static bool serve_ready_lanes(Drive *drive, double seconds) {
    struct epoll_event events[64];
    struct timespec timeout = timespec_of(seconds);
    int ready = must(epoll_pwait2(drive->epoll, events, COUNT_OF(events), &timeout, NULL),
                     "wait for a server");
    for (int i = 0; i < ready; i++) {
        if (events[i].events != EPOLLOUT)
            read_replies(drive, events[i].data.ptr);
        fill_window(drive, events[i].data.ptr);
    }
    return ready;
}

static void release_at_rate(Drive *drive, double start) {
    prctl(PR_SET_TIMERSLACK, 1);
    for (size_t i = 0, total = drive->unanswered; i < total; i++) {
        for (double wait; (wait = start + i / drive->habit.rate - seconds_now()) > 0;)
            serve_ready_lanes(drive, wait);
        Lane *lane = &drive->lanes[i % drive->count];
        lane->released++;
        fill_window(drive, lane);
    }
    prctl(PR_SET_TIMERSLACK, 0);
}

Outcome drive_with(Lane *lanes, size_t count, size_t window, const Reading *reading, Habit habit) {
    Drive state = {
        .lanes = lanes, .count = count, .window = window, .reading = reading, .habit = habit};
    state.epoll = must(epoll_create1(EPOLL_CLOEXEC), "make an epoll instance");
    for (size_t i = 0; i < count; i++) {
        state.unanswered += lane_requests(&lanes[i]);
        watch(&state, &lanes[i], EPOLL_CTL_ADD);
    }

    double start = seconds_now();
    if (habit.rate)
        release_at_rate(&state, start);
    for (size_t i = 0; i < count && !habit.rate; i++)
        fill_window(&state, &lanes[i]);
    while (state.unanswered || state.outcome.expiries < reading->expiries)
        if (!serve_ready_lanes(&state, PATIENCE_SECONDS))
            fail("a server fell silent with %zu requests unanswered and %zu expiries delivered",
                 state.unanswered, state.outcome.expiries);
    state.outcome.seconds = seconds_now() - start;

    close(state.epoll);
    for (size_t i = 0; i < count; i++) {
        buffer_free(&lanes[i].script);
        buffer_free(&lanes[i].ends);
        lanes[i] = (Lane){.link = lanes[i].link};
    }
    return state.outcome;
}
