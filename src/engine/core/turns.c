#include "engine/core/turns.h"

#include <sys/param.h>

void turns_init(Turns *turns) {
    *turns = (Turns){.memory_retry = NEVER};
    list_init(&turns->accounts);
    list_init(&turns->waiting_for_memory);
}

void task_init(Task *task, Account *account) {
    *task = (Task){.account = account, .by_wake.key = NEVER};
    list_init(&task->in_line);
    list_init(&task->in_journal);
}

static void stop_sleeping(Turns *turns, Task *task) {
    if (task->by_wake.key != NEVER)
        treap_remove(&turns->sleepers, &task->by_wake);
    task->by_wake.key = NEVER;
}

void task_finish(Turns *turns, Task *task) {
    stop_sleeping(turns, task);
    list_remove(&task->in_line);
    list_remove(&task->in_journal);
}

void task_wake(Turns *turns, Task *task) {
    Account *account = task->account;
    if (list_linked(&task->in_line))
        return;
    list_append(&account->tasks_in_line, &task->in_line);
    if (!list_linked(&account->in_line))
        list_append(&turns->accounts, &account->in_line);
}

void task_wake_at(Turns *turns, Task *task, Micros time) {
    if (time >= task->by_wake.key)
        return;
    stop_sleeping(turns, task);
    treap_insert(&turns->sleepers, &task->by_wake, time);
}

void task_wait_for_memory(Turns *turns, Task *task, Micros now) {
    list_append(&turns->waiting_for_memory, &task->in_line);
    turns->memory_retry = MIN(turns->memory_retry, now + MEMORY_RETRY_DELAY);
}

void turns_advance(Turns *turns, Micros now) {
    while (turns->sleepers.first && turns->sleepers.first->key <= now) {
        Task *task = CONTAINER_OF(turns->sleepers.first, Task, by_wake);
        stop_sleeping(turns, task);
        task_wake(turns, task);
    }
    if (turns->memory_retry > now)
        return;
    turns->memory_retry = NEVER;
    for (Task *task; (task = LIST_FIRST(&turns->waiting_for_memory, Task, in_line));) {
        list_remove(&task->in_line);
        task_wake(turns, task);
    }
}

Micros turns_next_wake(const Turns *turns) {
    return MIN(turns->memory_retry, turns->sleepers.first ? turns->sleepers.first->key : NEVER);
}

/* An account stays in line when its last task leaves, until it comes to the front. */
static Account *first_in_line(Turns *turns) {
    Account *account;
    while ((account = LIST_FIRST(&turns->accounts, Account, in_line)) &&
           list_empty(&account->tasks_in_line))
        list_remove(&account->in_line);
    return account;
}

bool turns_has_task(Turns *turns) {
    return first_in_line(turns) != NULL;
}

Task *turns_next(Turns *turns) {
    Account *account = first_in_line(turns);
    if (!account)
        return NULL;
    Task *task = CONTAINER_OF(account->tasks_in_line.next, Task, in_line);
    list_remove(&task->in_line);
    list_append(&turns->accounts, &account->in_line);
    return task;
}
