/*
 * Whose turn it is. A task that has something to do stands in its account's line, and accounts
 * stand in one line of their own. So turns go round between users first, and then within each.
 */
#pragma once

#include "engine/core/account.h"

/* How long work that found no memory waits before it is tried again. */
#define MEMORY_RETRY_DELAY (50 * MILLISECOND)

typedef struct Task {
    Account *account;
    List in_line;      /* in its account's line, or waiting for memory, or neither */
    TreapNode by_wake; /* among the sleepers, unless the key is NEVER */
    List in_journal;   /* while it waits for a sync */
} Task;

/* Times are elapsed time. */
typedef struct Turns {
    List accounts;
    List waiting_for_memory;
    Micros memory_retry;
    Treap sleepers;
} Turns;

void turns_init(Turns *turns);
void task_init(Task *task, Account *account);
void task_finish(Turns *turns, Task *task);

/* Puts it in line. */
void task_wake(Turns *turns, Task *task);

/* Puts it in line at that time at the latest. */
void task_wake_at(Turns *turns, Task *task, Micros time);

/* Takes it out of line for a little while, even if it is woken. */
void task_wait_for_memory(Turns *turns, Task *task, Micros now);

void turns_advance(Turns *turns, Micros now);
Micros turns_next_wake(const Turns *turns);
bool turns_has_task(Turns *turns);

/* Takes the next task out of line, or NULL. */
Task *turns_next(Turns *turns);
