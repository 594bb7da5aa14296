/*
 * Who a caller is across hosts.
 *
 * Numbers differ between hosts, so users and groups are known by name, and the database gives each
 * name a number for the whole cluster. The leader gets both numbers of each one that a caller may
 * name, and translates.
 */
#pragma once

#include "base/buffer.h"
#include "base/list.h"
#include "cluster/agent/monitor.h"
#include "daemon/peer.h"

/* The names that this host has met, and their numbers in the cluster. */
typedef struct Directory {
    void *by_key; /* for tsearch */
    List known;
    List wanted;
    List asked;      /* in the query that is under way */
    Buffer everyone; /* the Aliases of all users and groups of this host, for root */
    Micros everyone_until;
} Directory;

typedef struct Identity {
    uid_t uid;
    size_t group_count;
    Buffer aliases; /* the user, its groups, and then whoever else it may name */
} Identity;

void directory_init(Directory *directory);

/* Adds to the query the names whose numbers are wanted. */
void directory_ask(Directory *directory, Query *query);

/* `numbers` is NULL if the query failed. */
void directory_learn(Directory *directory, const uint32_t *numbers);

/* For when the database turns out to hold another cluster. */
void directory_forget(Directory *directory);

/* Looks up the peer's names. False if it has none, or with `aliases.failed` if memory is short. */
bool identity_init(Identity *identity, Directory *directory, const Peer *peer);

/* Writes the body of CONTROL_CLIENT. False if numbers have yet to come from the database. */
bool identity_write(const Identity *identity, Directory *directory, const char *zone, Buffer *out);

void identity_free(Identity *identity);
