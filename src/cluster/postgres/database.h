/*
 * A connection to PostgreSQL on which each call is one statement in a transaction of its own. It
 * keeps no state in the session, so a pooler may stand in between.
 *
 * Calls block, but not for long: silence is a failure. After any failure the connection is closed.
 * Parameters and results are in PostgreSQL's binary format.
 */
#pragma once

#include <endian.h>
#include <libpq-fe.h>

#include "base/micros.h"
#include "base/problem.h"
#include "base/span.h"

#define BIGINT(value) ((Span){(const char *)&(uint64_t){htobe64((uint64_t)(value))}, 8})
#define SQL_NULL ((Span){NULL, 0})

/* The arguments `parameters, count` of database_call. */
#define PARAMETERS(...) (Span[]){__VA_ARGS__}, sizeof((Span[]){__VA_ARGS__}) / sizeof(Span)

typedef struct Database {
    const char *url;
    const char *application; /* as pg_stat_activity shows it */
    PGconn *connection;
    Problem problem;  /* of the last failure, on one line */
    char sqlstate[6]; /* its code, if the server gave one */
    bool was_warned;
} Database;

/* Refuses a URL that libpq can't read, or would misread, without repeating any of it. */
bool database_check_url(const char *url, Problem *problem);

/* Does nothing if it is connected. */
bool database_connect(Database *database);
void database_close(Database *database);

/* Connects if need be. NULL on failure, and the statement may then have committed or not. */
PGresult *database_call(Database *database, const char *sql, const Span *parameters, size_t count);

/* Runs several statements as one transaction. */
bool database_run_script(Database *database, const char *sql);

/* Runs a script that ends with COPY TO STDOUT, and passes on each row. While none comes it passes
 * an empty one several times a second. */
bool database_copy(Database *database, const char *sql, void (*take)(void *context, Span row),
                   void *context);

/* Frees it, and returns whether there was one. */
bool result_discard(PGresult *result);

/* Empty for NULL. */
Span result_bytes(const PGresult *result, int row, int column);

/* A bigint; 0 for NULL. */
int64_t result_integer(const PGresult *result, int row, int column);
