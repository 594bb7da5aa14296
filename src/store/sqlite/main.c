/* The SQLite child's life: load, then commit each batch as it comes, with housekeeping between. */

#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/child.h"
#include "store/sqlite/backend.h"
#include "store/sqlite/fail.h"

#define SPACE_RETRY_MS 200
#define LULL_MS 2
#define AT_ONCE 0
#define FOR_EVER (-1)

static Backend backend;
static ChildBatch batch; /* the latest */

static void send_record(void *context, const Change *change) {
    (void)context;
    child_send_record(change);
}

static void skip_record(void *context, const Change *change) {
    (void)context, (void)change;
}

static void report_news(void) {
    static ChildStatus told;
    uint64_t room = backend_room(&backend, batch.wanted_room);
    if (told.trouble && told.synced == backend.journal.synced && told.room == room)
        return;
    told = (ChildStatus){backend.journal.synced, room, room ? STORE_OK : STORE_FULL,
                         "the disk is full; free some space, or cancel timers"};
    child_report(told);
}

static void await_batch(void) {
    /* A slice takes several times as long as a commit, so none starts between two of a client's. */
    if (backend_has_housekeeping(&backend) && !child_await_batch(LULL_MS)) {
        while (backend_do_housekeeping(&backend))
            if (child_await_batch(AT_ONCE))
                return;
        malloc_trim(0);
        report_news();
    }
    /* Only a store that is short of space wakes up by itself, to see if some has come back. */
    while (!child_await_batch(backend.space.is_short ? SPACE_RETRY_MS : FOR_EVER))
        report_news();
}

void store_run_if_child(int argc, char **argv) {
    ChildStart start = child_begin(argc, argv);
    if (!start.place)
        return;
    umask(077);
    fail_set_folder(start.place);
    backend_open(&backend, start.place, start.known_synced,
                 start.is_first ? send_record : skip_record);
    report_news();
    for (await_batch(); child_take_batch(&batch); await_batch()) {
        backend_commit(&backend, batch.changes);
        report_news();
        backend_catch_up(&backend);
    }
    backend_close(&backend);
    _exit(EXIT_SUCCESS);
}
