/*
 * The store, as the daemon sees it: change records in, "synced" out, and a load at start.
 *
 * The database lives in a child process (see child.h), so only opening and closing ever block. One
 * batch is on its way at a time, and is tried again until it is synced.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/problem.h"
#include "record/change.h"

typedef struct Store Store;

typedef enum StoreHealth {
    STORE_OK,
    STORE_FULL,    /* there is no room; records that cost none are still committed */
    STORE_FAILING, /* nothing is being committed */
    STORE_FENCED,  /* nothing will be committed again, so the daemon must exit */
} StoreHealth;

/* Returns false, with the cause, to give up the load. */
typedef bool StoreLoader(void *context, const Change *change, Problem *problem);

/*
 * Starts `program` as the child, and loads the store at `place`: the CHANGE_META if there is one,
 * then one CHANGE_PUT with the latest progress for each live object, by rising id. Records that the
 * child sends later go to `load` as well, from store_poll.
 *
 * NULL, with the cause, on failure; errno is then EINTR if the child was killed, so that another
 * try may well work.
 */
Store *store_start(const char *program, const char *place, StoreLoader *load, void *context,
                   Problem *problem);

/* store_start for the embedded SQLite store. It first makes and locks the folder. */
Store *store_open(const char *folder, StoreLoader *load, void *context, Problem *problem);

/* The embedded store's child is this same program. `main` calls this first; in the child it never
 * returns. */
void store_run_if_child(int argc, char **argv);

/* Readable when store_poll has work. It stays the same for the store's life. */
int store_fd(const Store *store);

/* Starts a commit, which may be empty. No other may be on its way, and the caller keeps the bytes
 * until it is synced. */
void store_submit(Store *store, Span changes);

/* Does a bounded piece of work. True, once, when the batch on its way would survive a power cut. */
bool store_poll(Store *store);

StoreHealth store_health(const Store *store);

/* Why the health is not STORE_OK. */
const char *store_trouble(const Store *store);

/*
 * The room that is reserved on disk, in units of change_cost: 0 unless the health is STORE_OK. It
 * changes only in store_poll, and the batch on its way counts against it.
 */
size_t store_room(const Store *store);

/* Sends a request for room with the next batch. When that batch is confirmed, store_room is at
 * least `room`, or else the disk doesn't have it. */
void store_want_room(Store *store, size_t room);

/* The outcome of a batch still on its way is unknown. NULL is allowed. */
void store_close(Store *store);
