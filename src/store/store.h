/*
 * The store, as the daemon sees it: change records in, "synced" out, and a load at start.
 *
 * SQLite lives in a child process, so only store_open and store_close ever block. One batch is on
 * its way at a time; it is committed whole or not at all, and is tried again until it is synced.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/problem.h"
#include "engine/change.h"

typedef struct Store Store;

typedef enum StoreHealth {
    STORE_OK,
    STORE_FULL,    /* deletions and progress are still committed; new timers don't fit */
    STORE_FAILING, /* nothing is being committed */
} StoreHealth;

/* Returns false, with the cause, to give up the load. */
typedef bool StoreLoader(void *context, const Change *change, Problem *problem);

/* The child is this same program. `main` calls this first; in the child it never returns. */
void store_run_if_child(int argc, char **argv);

/*
 * Makes and locks the folder, and loads it: the CHANGE_META if there is one, then one CHANGE_PUT
 * with the latest progress for each live timer, by rising id. NULL, with the cause, on failure;
 * errno is then EINTR if the child was killed, so that another try may well work.
 */
Store *store_open(const char *folder, StoreLoader *load, void *context, Problem *problem);

/* Readable when store_poll has work. It stays the same for the store's life. */
int store_fd(const Store *store);

/* Starts a commit. No other may be on its way, and the caller keeps the bytes until it is synced.
 */
void store_submit(Store *store, Span changes);

/* Does a bounded piece of work. True, once, when the batch on its way would survive a power cut. */
bool store_poll(Store *store);

StoreHealth store_health(const Store *store);

/* Why the health is not STORE_OK. */
const char *store_trouble(const Store *store);

/*
 * How many bytes of CHANGE_PUT records fit: 0 unless the health is STORE_OK. It changes only in
 * store_poll, and those in the batch on its way count against it. It is renewed with each commit,
 * so a timer that doesn't fit behind others should wait for them before it is refused.
 */
size_t store_room(const Store *store);

/* The outcome of a batch still on its way is unknown. NULL is allowed. */
void store_close(Store *store);
