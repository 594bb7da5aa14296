/*
 * Commits under the lease. Each is tried until it is known to be through, exactly once, and on the
 * synchronous standby if there is one. If the lease is lost, the process exits.
 */
#pragma once

#include "cluster/lease.h"
#include "cluster/postgres/database.h"
#include "cluster/postgres/rows.h"

typedef struct Writer {
    Database database;
    Lease lease; /* as this writer last left it */
    Rows rows;
    Micros committed_at;
    bool is_serving; /* the daemon has loaded, and takes reports */
} Writer;

/* Where the last leader's elapsed time has got to, by the database's clock: never too far. */
typedef struct Resumption {
    Micros base; /* elapsed time minus CLOCK_BOOTTIME */
    Micros downtime;
} Resumption;

Resumption writer_open(Writer *writer, const char *url, Token token);

/* Commits `rows` as the next batch, and confirms it to the daemon. */
void writer_commit(Writer *writer);

/* Keeps the lease while there is no batch to commit. */
void writer_renew(Writer *writer);

/* Tells the daemon how many batches are through. */
void writer_report(const Writer *writer, const char *trouble);
