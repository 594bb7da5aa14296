/*
 * Who pays.
 *
 * All that a client makes the daemon hold comes from its user's Budget, or is charged to it. Timers
 * and subscriptions stop at the limit. Connections and their buffers may go a quarter further, so
 * that a user who is full can still connect, cancel, and read the refusals. History has a share of
 * its own, and causes no refusal.
 */
#pragma once

#include "base/budget.h"
#include "base/list.h"
#include "base/treap.h"
#include "engine/types.h"

typedef struct Accounts {
    Limits limits;
    Treap by_owner;
    Budget memory;
    size_t history_bytes;
    bool long_events_wait; /* some account may have one in line */
} Accounts;

/* Kept until the engine goes: there are only as many as the machine has users and groups. */
typedef struct Account {
    TreapNode by_owner;
    Accounts *all;
    Owner owner;
    size_t connections;
    List tasks_in_line;
    List in_line;         /* for turns, while it has tasks in line */
    size_t unwritten[2];  /* bytes in the journal, by the parity of their batch */
    List in_journal;      /* while there are any */
    List runs;            /* in its queues' histories, oldest first */
    size_t history_bytes; /* of `memory` */
    size_t long_lines;    /* for this and the next two, see overdraft.h */
    size_t long_events;
    List long_events_in_line;
    Budget memory;
} Account;

/* Finds or makes it. NULL when out of memory. */
Account *account_of(Accounts *all, Owner owner);
void accounts_free(Accounts *all);

/* Whether it would be within both limits with `extra` bytes more (or, if negative, fewer). */
bool account_check_quota(const Account *account, ptrdiff_t extra, Refusal *refusal);

/* Whether it has used up the allowance for connections and buffers too. Root is not held back by
 * what others hold. */
bool account_is_overdrawn(const Account *account);

/* Counts so many bytes of its memory as history, or if negative, no longer. */
void account_count_history(Account *account, ptrdiff_t bytes);
bool account_has_room_for_history(const Account *account, size_t bytes);
