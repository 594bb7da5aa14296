/*
 * The interface for a store's back end, which runs as the daemon's child. A back end
 *
 *  1. calls child_begin;
 *  2. if it is the first child, sends each stored object with child_send_record;
 *  3. calls child_report, which says that it is ready;
 *  4. takes each batch, commits it, and confirms it by reporting a count that is one higher.
 *
 * It may report again, and send more records, at any time. If it exits, the daemon starts another,
 * and sends the batch again unless that one's first report confirms it. These calls block, and end
 * the process if the daemon has gone.
 */
#pragma once

#include <stdnoreturn.h>

#include "store/store.h"

typedef struct ChildStart {
    const char *place; /* as given to store_start; NULL if the arguments are not a child's */
    bool is_first;
    uint64_t known_synced; /* the last count that an earlier child reported */
} ChildStart;

typedef struct ChildStatus {
    uint64_t synced; /* how many batches would survive a power cut */
    uint64_t room;   /* see store_room */
    StoreHealth health;
    const char *trouble; /* unless the health is STORE_OK */
} ChildStatus;

typedef struct ChildBatch {
    Span changes;         /* valid until the next batch is taken */
    uint64_t wanted_room; /* see store_want_room */
} ChildBatch;

ChildStart child_begin(int argc, char **argv);

/* Records are gathered into pieces. The last one leaves with the next report. */
void child_send_record(const Change *change);

void child_report(ChildStatus status);

/* Whether child_take_batch has something to read within that time; -1 is for ever. */
bool child_await_batch(int timeout_ms);

/* False when the daemon has closed the store: the child should finish and exit. */
bool child_take_batch(ChildBatch *batch);

/* Before the first child's first report, any health but STORE_FULL makes store_start fail. After
 * STORE_FENCED, no other child is started. */
noreturn void child_exit(StoreHealth health, const char *cause);
