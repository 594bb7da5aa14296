/* The child's life: load, then commit each batch as it comes, and tidy up in between. */

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/ledger.h"
#include "store/records.h"
#include "store/wire.h"

#define LOAD_PIECE (64 * 1024)
#define BATCH_KEPT (1024 * 1024)
/* Measuring the room takes a tenth as long as a small commit, so a few of those may go without. */
#define MOST_UNREPORTED (128 * 1024)
#define SPACE_RETRY_MS 200
#define LULL_MS 2
#define AT_ONCE 0
#define FOR_EVER (-1)

typedef struct Child {
    Ledger ledger;
    Buffer records;      /* a piece of the load, or a batch */
    Report told;         /* the last status */
    uint64_t unreported; /* bytes committed since its room was measured, a page a commit at least */
} Child;

static void tell(const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(CHILD_SOCKET, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        done += sent > 0 ? (size_t)sent : 0;
    }
}

static void send_records(Buffer *records) {
    Report report = {.kind = REPORT_RECORDS, .length = buffer_length(records)};
    tell(&report, sizeof report);
    tell(buffer_span(records).bytes, buffer_length(records));
    buffer_truncate(records, 0);
}

static void load_record(void *context, const Change *change) {
    Buffer *records = context;
    records_add(records, change);
    if (buffer_length(records) >= LOAD_PIECE)
        send_records(records);
}

static void skip_record(void *context, const Change *change) {
    (void)context;
    (void)change;
}

static void tell_status(Child *child) {
    uint64_t room = ledger_room(&child->ledger);
    Report *told = &child->told;
    child->unreported = 0;
    if (told->kind == REPORT_STATUS && told->synced == child->ledger.synced && told->room == room)
        return;
    *told = (Report){.kind = REPORT_STATUS, .synced = child->ledger.synced, .room = room};
    if (!room) {
        told->health = STORE_FULL;
        problem_set(&told->trouble, "the disk is full; free some space, or cancel timers");
    }
    tell(told, sizeof *told);
}

static bool batch_arrives(int timeout_ms) {
    struct pollfd daemon = {.fd = CHILD_SOCKET, .events = POLLIN};
    return poll(&daemon, 1, timeout_ms) > 0;
}

/* Only a store that is short of space wakes up by itself, to see if some has come back. */
static void await_batch(Child *child) {
    bool tidied = false;
    /* A slice takes several times as long as a commit, so none starts between two of a client's. */
    if (batch_arrives(LULL_MS))
        return;
    tell_status(child);
    while (!batch_arrives(AT_ONCE) && ledger_tidy(&child->ledger))
        tidied = true;
    if (tidied && !batch_arrives(AT_ONCE)) {
        malloc_trim(0);
        tell_status(child);
    }
    while (child->told.room < ROOM_TIGHT && !batch_arrives(SPACE_RETRY_MS))
        tell_status(child);
}

static bool serve_batch(Child *child) {
    BatchHeader header;
    if (!socket_receive_all(CHILD_SOCKET, &header, sizeof header))
        return false;
    char *batch = records_reserve(&child->records, header.length);
    if (!socket_receive_all(CHILD_SOCKET, batch, header.length))
        return false;
    ledger_commit(&child->ledger, (Span){batch, header.length});
    /* With ample room the reply needn't wait for new figures: if they differ, they follow it. */
    if (child->told.room == ROOM_AMPLE) {
        child->told.synced = child->ledger.synced;
        tell(&child->told, sizeof child->told);
    }
    child->unreported += PAGE_BYTES + header.length;
    if (child->told.room != ROOM_AMPLE || child->unreported >= MOST_UNREPORTED)
        tell_status(child);
    if (header.length > BATCH_KEPT)
        buffer_free(&child->records);
    ledger_catch_up(&child->ledger);
    return true;
}

void store_run_if_child(int argc, char **argv) {
    if (argc != 4 || strcmp(argv[1], CHILD_OPTION) != 0)
        return;
    static Child child;
    /* If the daemon has died already, the first report fails. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "tqd-store");
    umask(077);
    fail_set_folder(argv[2]);
    bool loading = strcmp(argv[3], CHILD_LOAD) == 0;
    ledger_open(&child.ledger, argv[2], loading ? 0 : strtoull(argv[3], NULL, 10),
                loading ? load_record : skip_record, &child.records);
    if (buffer_length(&child.records))
        send_records(&child.records);
    tell_status(&child);
    do
        await_batch(&child);
    while (serve_batch(&child));
    ledger_close(&child.ledger);
    _exit(EXIT_SUCCESS);
}
