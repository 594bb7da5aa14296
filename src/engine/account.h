/*
 * Who pays.
 *
 * Everything that a client makes the daemon hold is charged to an account and refunded when it is
 * freed. Timers and subscriptions stop at the limit. Connections and their buffers may go a quarter
 * further, so that a user who is full can still connect, cancel, and read the refusals.
 */
#pragma once

#include <sys/types.h>

#include "base/budget.h"
#include "base/list.h"
#include "base/treap.h"
#include "engine/outcome.h"

typedef struct Engine Engine;

typedef struct Owner {
    uint32_t id;
    bool is_group;
} Owner;

/* Kept until the engine goes: there are only as many as the machine has users and groups. */
typedef struct Account {
    TreapNode by_owner;
    Owner owner;
    Budget memory;
    size_t connections;
    List scopes_in_line; /* its scopes that want a turn */
    List in_line;        /* in the engine's list while there are any */
    size_t unwritten[2]; /* bytes in the journal, by the parity of their batch */
    List in_debt;        /* in the journal's list while there are any */
} Account;

static inline bool owner_equal(Owner a, Owner b) {
    return a.id == b.id && a.is_group == b.is_group;
}

/* Finds or makes it. NULL when out of memory. */
Account *account_of(Engine *engine, Owner owner);

/* Whether it would be within both limits with `extra` bytes more (or, if negative, fewer). */
bool account_check_quota(const Engine *engine, const Account *account, ptrdiff_t extra,
                         Refusal *refusal);

/* Whether it has used up the allowance for connections and buffers too. Root is not held back by
 * what others hold. */
bool account_is_overdrawn(const Engine *engine, const Account *account);

void accounts_free(Engine *engine);
