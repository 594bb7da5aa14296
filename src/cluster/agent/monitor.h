/*
 * The agent's line to the database: a child process that answers one query at a time, so that the
 * agent never waits for PostgreSQL or for a name server. Both ends are the same program, so the
 * structures travel as they lie in memory.
 */
#pragma once

#include "cluster/address.h"
#include "cluster/lease.h"
#include "cluster/postgres/schema.h"

#define QUERY_NAMES 64
#define PRINCIPAL_KEY_SIZE 260

/* 'u' or 'g', and the name. */
typedef struct PrincipalKey {
    char text[PRINCIPAL_KEY_SIZE];
} PrincipalKey;

typedef struct Query {
    Move move;   /* MOVE_TAKE, MOVE_RELEASE or MOVE_NONE */
    Lease lease; /* the batch that was seen, and this host's token */
    bool reports;
    bool leaves;     /* the last query: remove this host from the list */
    Token unreached; /* the leader's, if this host can't reach it */
    Problem trouble; /* empty if there is none */
    size_t name_count;
    PrincipalKey names[QUERY_NAMES];
} Query;

typedef struct Answer {
    SchemaOutcome outcome; /* unless SCHEMA_OPEN, there is only `problem` */
    Problem problem;
    ClusterKeys keys;
    AddressText own_address;
    AddressText leader;
    Sighting sighting;
    Micros skew;
    uint32_t numbers[QUERY_NAMES];   /* of the query's names */
    char status[CONTROL_BODY_LIMIT]; /* JSON, if the query reported; else empty */
} Answer;

/* `address` is the one to advertise, or a wildcard. Returns a SOCK_SEQPACKET socket, or -1. */
int monitor_start(const char *url, const Address *address);

static inline size_t query_size(const Query *query) {
    return offsetof(Query, names) + query->name_count * sizeof(PrincipalKey);
}
