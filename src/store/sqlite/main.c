/* The child's life: load, then commit each batch as it comes, and tidy up in between. */

#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/child.h"
#include "store/sqlite/ledger.h"
#include "store/sqlite/records.h"

/* Measuring the room takes a tenth as long as a small commit, so a few of those may go without. */
#define MOST_UNREPORTED (128 * 1024)
#define SPACE_RETRY_MS 200
#define LULL_MS 2
#define AT_ONCE 0
#define FOR_EVER (-1)

typedef struct Child {
    Ledger ledger;
    ChildStatus told;    /* the last status */
    uint64_t unreported; /* bytes committed since its room was measured, a page a commit at least */
} Child;

static void load_record(void *context, const Change *change) {
    (void)context;
    child_send_record(change);
}

static void skip_record(void *context, const Change *change) {
    (void)context;
    (void)change;
}

static void tell_status(Child *child) {
    uint64_t room = ledger_room(&child->ledger);
    ChildStatus *told = &child->told;
    child->unreported = 0;
    if (told->trouble && told->synced == child->ledger.synced && told->room == room)
        return;
    *told = (ChildStatus){child->ledger.synced, room, room ? STORE_OK : STORE_FULL,
                          "the disk is full; free some space, or cancel timers"};
    child_report(*told);
}

/* Only a store that is short of space wakes up by itself, to see if some has come back. */
static void await_batch(Child *child) {
    bool tidied = false;
    /* A slice takes several times as long as a commit, so none starts between two of a client's. */
    if (child_await_batch(LULL_MS))
        return;
    tell_status(child);
    while (!child_await_batch(AT_ONCE) && ledger_tidy(&child->ledger))
        tidied = true;
    if (tidied && !child_await_batch(AT_ONCE)) {
        malloc_trim(0);
        tell_status(child);
    }
    while (child->told.room < ROOM_TIGHT && !child_await_batch(SPACE_RETRY_MS))
        tell_status(child);
}

static bool serve_batch(Child *child) {
    ChildBatch batch;
    if (!child_take_batch(&batch))
        return false;
    ledger_commit(&child->ledger, batch.changes);
    /* With ample room the reply needn't wait for new figures: if they differ, they follow it. */
    if (child->told.room == ROOM_AMPLE) {
        child->told.synced = child->ledger.synced;
        child_report(child->told);
    }
    child->unreported += PAGE_BYTES + batch.changes.length;
    if (child->told.room != ROOM_AMPLE || child->unreported >= MOST_UNREPORTED)
        tell_status(child);
    ledger_catch_up(&child->ledger);
    return true;
}

void store_run_if_child(int argc, char **argv) {
    ChildStart start = child_begin(argc, argv);
    if (!start.place)
        return;
    static Child child;
    umask(077);
    fail_set_folder(start.place);
    ledger_open(&child.ledger, start.place, start.known_synced,
                start.is_first ? load_record : skip_record, NULL);
    tell_status(&child);
    do
        await_batch(&child);
    while (serve_batch(&child));
    ledger_close(&child.ledger);
    _exit(EXIT_SUCCESS);
}
