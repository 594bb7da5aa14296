#include "store/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buffer.h"
#include "store/wire.h"

#define RECORDS_PIECE (64 * 1024)
#define INPUT_LEAST (256 * 1024)
#define INPUT_KEPT (4 * 1024 * 1024)

static Buffer records;
static Buffer input;

ChildStart child_begin(int argc, char **argv) {
    if (argc != 4 || strcmp(argv[1], CHILD_OPTION) != 0)
        return (ChildStart){0};
    /* If the daemon has died already, the first report fails. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "tqd-store");
    return (ChildStart){argv[2], strcmp(argv[3], CHILD_LOAD) == 0, strtoull(argv[3], NULL, 10)};
}

static void send_all(const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(CHILD_SOCKET, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        done += sent > 0 ? (size_t)sent : 0;
    }
}

static void send_report(Report report, Span body) {
    report.length = body.length;
    send_all(&report, sizeof report);
    send_all(body.bytes, body.length);
}

void child_exit(StoreHealth health, const char *cause) {
    send_report((Report){.kind = REPORT_EXIT, .health = health}, span_of(cause));
    _exit(EXIT_FAILURE);
}

static char *tail_of(Buffer *buffer, size_t room) {
    char *tail = buffer_tail(buffer, room);
    if (!tail)
        child_exit(STORE_FAILING, "the store's process is out of memory");
    return tail;
}

static void flush_records(void) {
    if (buffer_length(&records))
        send_report((Report){.kind = REPORT_RECORDS}, buffer_span(&records));
    buffer_truncate(&records, 0);
}

void child_send_record(const Change *change) {
    buffer_commit(&records, change_put(tail_of(&records, change_size_bound(change)), change));
    if (buffer_length(&records) >= RECORDS_PIECE)
        flush_records();
}

void child_report(ChildStatus status) {
    flush_records();
    send_report((Report){REPORT_STATUS, status.health, status.synced, status.room, 0},
                span_of(status.health == STORE_OK ? "" : status.trouble));
}

bool child_await_batch(int timeout_ms) {
    return poll(&(struct pollfd){.fd = CHILD_SOCKET, .events = POLLIN}, 1, timeout_ms) > 0;
}

/* The daemon sends nothing after a batch until it is confirmed, so this can't read too far. */
static bool receive_up_to(size_t length) {
    while (buffer_length(&input) < length) {
        size_t room = length - buffer_length(&input) + INPUT_LEAST;
        char *tail = tail_of(&input, room);
        ssize_t got = recv(CHILD_SOCKET, tail, room, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        if (got > 0)
            buffer_commit(&input, tail + got);
    }
    return true;
}

bool child_take_batch(ChildBatch *batch) {
    if (buffer_length(&input) > INPUT_KEPT)
        buffer_free(&input);
    buffer_truncate(&input, 0);
    BatchHeader header;
    if (!receive_up_to(sizeof header))
        return false;
    memcpy(&header, buffer_span(&input).bytes, sizeof header);
    if (!receive_up_to(sizeof header + header.length))
        return false;
    *batch = (ChildBatch){{buffer_span(&input).bytes + sizeof header, header.length},
                          header.wanted_room};
    return true;
}
