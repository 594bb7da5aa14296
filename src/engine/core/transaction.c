#include "engine/core/transaction.h"

#include <assert.h>
#include <sys/param.h>

#define EVENTUAL_DELAY (100 * MILLISECOND)

static Journal *journal_of(const Transaction *transaction) {
    return &transaction->engine->journal;
}

void transaction_touch(Transaction *transaction, Queue *queue) {
    Queue *left = transaction->queue;
    if (left == queue)
        return;
    if (left && transaction->reports && !transaction->runner->is_queue) {
        Client *client = client_of(transaction->runner);
        client->awaited = MAX(client->awaited, left->batch);
    }
    if (left)
        queue_review(left);
    transaction->queue = queue;
    transaction->reports = false;
}

void transaction_report_on(Scope *runner, Queue *queue) {
    Transaction transaction = transaction_begin(runner);
    transaction_touch(&transaction, queue);
    transaction.reports = true;
    transaction_commit(&transaction);
}

bool transaction_will_wait(const Transaction *transaction) {
    return transaction->reports || transaction->engine->is_fenced ||
           client_of(transaction->runner)->awaited > journal_of(transaction)->synced_number;
}

/* Reserving */

bool transaction_reserve(Transaction *transaction, size_t bytes) {
    if (bytes <= transaction->reserved)
        return true;
    /* A record is drafted beside its place. */
    size_t draft = MIN(bytes, LARGEST_DATA + STEP_RECORDS) + 2 * SMALL_RECORD_BOUND;
    if (!buffer_reserve(&journal_of(transaction)->open.changes, bytes + draft))
        return false;
    transaction->reserved = bytes;
    return true;
}

static bool may_record(const Transaction *transaction, const Timer *timer) {
    const Queue *queue = transaction->queue;
    return timer->durable || (queue && queue->scope.durable_count && queue->predecessors.root);
}

bool transaction_reserve_step(Transaction *transaction, const Timer *timer) {
    if (!may_record(transaction, timer) || transaction_reserve(transaction, STEP_RECORDS))
        return true;
    scope_wait_for_memory(transaction->runner);
    return false;
}

size_t transaction_ending_size(const Transaction *transaction, const Timer *timer) {
    if (!may_record(transaction, timer))
        return 0;
    return timer->has_extra || transaction->queue->predecessors.root ? STEP_RECORDS
                                                                     : SMALL_RECORD_BOUND;
}

static Outcome wait_for_sync(Transaction *transaction) {
    journal_wake_on_sync(journal_of(transaction), &transaction->runner->task, WAITING_CLIENT);
    return UNFINISHED;
}

bool transaction_throttle(Transaction *transaction, const Account *payer) {
    return journal_is_backed_up(journal_of(transaction), payer) &&
           wait_for_sync(transaction) == UNFINISHED;
}

static Outcome refuse_for_disk(const Storage *storage, Refusal *refusal) {
    (void)REFUSE(refusal, STORAGE_FAILED, "it can't be stored: %s",
                 storage->trouble ? storage->trouble : "the disk is too full for it");
    return REFUSED;
}

/* The store answers with the confirmation of the batch that asked. */
static Outcome ask_for_room(Transaction *transaction, size_t cost, Refusal *refusal) {
    Client *client = client_of(transaction->runner);
    Journal *journal = journal_of(transaction);
    const Storage *storage = &journal->storage;
    BatchNumber asked = client->asked_for_room;
    if (storage->trouble || (asked && asked <= journal->denied_number && storage->room < cost))
        return refuse_for_disk(storage, refusal);
    if (asked <= journal->synced_number)
        client->asked_for_room = journal->open_number;
    journal->wanted = true;
    return wait_for_sync(transaction);
}

Outcome transaction_admit(Transaction *transaction, size_t ids, size_t cost, Refusal *refusal) {
    const Ids *all_ids = &transaction->engine->ids;
    Journal *journal = journal_of(transaction);
    Outcome outcome = DONE;
    if (cost && !journal_has_room(journal, cost))
        outcome = ask_for_room(transaction, cost, refusal);
    else if (all_ids->next + ids > all_ids->ceiling)
        outcome = journal->storage.failing ? refuse_for_disk(&journal->storage, refusal)
                                           : wait_for_sync(transaction);
    if (outcome != UNFINISHED)
        client_of(transaction->runner)->asked_for_room = 0;
    return outcome;
}

/* Recording */

void transaction_flush_eventually(Transaction *transaction) {
    Journal *journal = journal_of(transaction);
    journal->seal_by = MIN(journal->seal_by, elapsed_of(transaction->engine) + EVENTUAL_DELAY);
}

static Buffer *changes_of(const Transaction *transaction) {
    return &journal_of(transaction)->open.changes;
}

/* Accounts for the record that was appended after `before`. */
static void note_record(Transaction *transaction, Account *payer, size_t before, size_t cost,
                        Urgency urgency) {
    Journal *journal = journal_of(transaction);
    size_t size = buffer_length(&journal->open.changes) - before;
    assert(size > 0 && size <= transaction->reserved);
    transaction->reserved -= size;
    journal->open.cost += cost;
    journal_charge(journal, payer, size);
    if (urgency == EVENTUALLY) {
        transaction_flush_eventually(transaction);
        return;
    }
    transaction->queue->batch = journal->open_number;
    transaction->reports = journal->wanted = true;
}

static void record_timer(Transaction *transaction, ChangeKind kind, const Timer *timer,
                         Urgency urgency) {
    const Scope *scope = &transaction->queue->scope;
    size_t before = buffer_length(changes_of(transaction));
    TimerImage image;
    timer_image(scope, timer, &image);
    /* All else in a progress record has its place on disk already. So has a reason being loaded. */
    if (image.reason.length && kind == CHANGE_PROGRESS && transaction->engine->loading.is_over &&
        !journal_has_room(journal_of(transaction), SMALL_RECORD_BOUND))
        image.reason = SPAN("");
    /* After a correction of the clock, calendars go on from the time in the meta record. */
    if (image.cron.length)
        transaction->engine->meta_due = LONG_AGO;
    size_t cost = record_write_timer(changes_of(transaction), kind, &image);
    note_record(transaction, scope_payer(scope, timer), before, cost, urgency);
}

void transaction_put(Transaction *transaction, const Timer *timer) {
    if (timer->durable)
        record_timer(transaction, CHANGE_PUT, timer, PROMPTLY);
}

void transaction_progress(Transaction *transaction, const Timer *timer, Urgency urgency) {
    if (!timer->durable)
        return;
    const Account *payer = scope_payer(&transaction->queue->scope, timer);
    if (urgency == PROMPTLY || !journal_is_backed_up(journal_of(transaction), payer))
        record_timer(transaction, CHANGE_PROGRESS, timer, urgency);
}

static void record_delete(Transaction *transaction, Account *payer, uint64_t id) {
    size_t before = buffer_length(changes_of(transaction));
    record_write_delete(changes_of(transaction), id);
    note_record(transaction, payer, before, 0, PROMPTLY);
}

void transaction_delete(Transaction *transaction, const Timer *timer) {
    if (timer->durable)
        record_delete(transaction, scope_payer(&transaction->queue->scope, timer), timer->id);
}

void transaction_put_settings(Transaction *transaction) {
    const Policy *policy = transaction->queue->policy;
    SettingsImage image = policy_image(policy);
    size_t before = buffer_length(changes_of(transaction));
    size_t cost = record_write_settings(changes_of(transaction), &image);
    note_record(transaction, policy->payer, before, cost, PROMPTLY);
}

void transaction_delete_settings(Transaction *transaction, uint64_t id) {
    record_delete(transaction, transaction->queue->payer, id);
}
