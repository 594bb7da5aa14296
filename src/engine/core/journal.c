#include "engine/core/journal.h"

#include <assert.h>
#include <sys/param.h>

#define ACCOUNT_BACKLOG ((size_t)256 << 10)

void journal_init(Journal *journal, Turns *turns) {
    *journal = (Journal){.turns = turns, .open_number = 1, .seal_by = NEVER};
    for (Waiter kind = 0; kind < WAITER_KINDS; kind++)
        list_init(&journal->waiters[kind]);
    list_init(&journal->payers);
}

static void refund_payers(Journal *journal, size_t parity) {
    for (List *link = journal->payers.next; link != &journal->payers;) {
        Account *account = CONTAINER_OF(link, Account, in_journal);
        link = link->next;
        budget_refund(&account->memory, account->unwritten[parity]);
        account->unwritten[parity] = 0;
        if (account->unwritten[!parity] == 0)
            list_remove(&account->in_journal);
    }
}

void journal_free(Journal *journal) {
    refund_payers(journal, 0);
    refund_payers(journal, 1);
    buffer_free(&journal->open.changes);
    buffer_free(&journal->sealed.changes);
}

void journal_shrink(Journal *journal) {
    buffer_shrink(&journal->open.changes);
    if (!journal_is_committing(journal))
        buffer_shrink(&journal->sealed.changes);
}

void journal_charge(Journal *journal, Account *payer, size_t bytes) {
    payer->unwritten[journal->open_number % 2] += bytes;
    budget_charge(&payer->memory, bytes);
    if (!list_linked(&payer->in_journal))
        list_append(&journal->payers, &payer->in_journal);
}

bool journal_is_backed_up(const Journal *journal, const Account *payer) {
    return payer->unwritten[journal->open_number % 2] >= ACCOUNT_BACKLOG;
}

bool journal_has_room(Journal *journal, size_t cost) {
    if (cost + journal->open.cost + journal->sealed.cost <= journal->storage.room)
        return true;
    journal->open.wanted_room = MAX(journal->open.wanted_room, cost + journal->open.cost);
    return false;
}

void journal_wake_on_sync(Journal *journal, Task *task, Waiter kind) {
    list_append(&journal->waiters[kind], &task->in_journal);
    journal->wanted |= !journal_is_committing(journal);
}

static void wake(Journal *journal, Waiter kind) {
    for (Task *task; (task = LIST_FIRST(&journal->waiters[kind], Task, in_journal));) {
        list_remove(&task->in_journal);
        task_wake(journal->turns, task);
    }
}

void journal_seal(Journal *journal) {
    assert(!journal_is_committing(journal) && !journal->open.changes.failed);
    Buffer empty = journal->sealed.changes;
    journal->sealed = journal->open;
    journal->open = (Batch){.changes = empty};
    journal->open_number++;
    journal->wanted = false;
    journal->seal_by = NEVER;
}

void journal_synced(Journal *journal) {
    assert(journal_is_committing(journal));
    journal->synced_number++;
    journal->sealed.cost = 0;
    buffer_truncate(&journal->sealed.changes, 0);
    refund_payers(journal, journal->synced_number % 2);
    for (Waiter kind = 0; kind < WAITER_KINDS; kind++)
        wake(journal, kind);
}

void journal_set_storage(Journal *journal, Storage storage) {
    bool has_worsened = storage.trouble &&
                        (!journal->storage.trouble || storage.failing != journal->storage.failing);
    journal->storage = storage;
    if (!journal_is_committing(journal) && storage.room < journal->sealed.wanted_room)
        journal->denied_number = journal->synced_number;
    /* Those who waited for room may now have to be refused. */
    if (has_worsened)
        wake(journal, WAITING_CLIENT);
}
