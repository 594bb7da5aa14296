/*
 * The one way to change a queue: begin, touch the queue, reserve, change and record, commit.
 *
 * Whatever can fail comes before the first change, so there is no rollback here. Writing a record
 * asserts that it was reserved for. All records of a transaction reach the disk in one batch, and a
 * client's reply waits for the batch if the transaction recorded a promise, or reports on one.
 */
#pragma once

#include "engine/core/connection.h"
#include "engine/core/delivery.h"
#include "record/record.h"

typedef struct Transaction {
    Engine *engine;
    Scope *runner; /* whose turn it is */
    Queue *queue;  /* the one that was touched last, or NULL */
    size_t reserved;
    bool reports; /* the reply depends on that queue's changes so far */
} Transaction;

typedef enum Urgency {
    EVENTUALLY, /* nothing that was promised depends on it: it may be late, or left out */
    PROMPTLY,
} Urgency;

/* The most that one step of one timer records, with what it does to its predecessors. */
#define STEP_RECORDS ((size_t)8 * SMALL_RECORD_BOUND)

static inline Transaction transaction_begin(Scope *runner) {
    return (Transaction){.engine = runner->engine, .runner = runner};
}

/* Moves on to another queue, or with NULL to none. */
void transaction_touch(Transaction *transaction, Queue *queue);

static inline void transaction_commit(Transaction *transaction) {
    transaction_touch(transaction, NULL);
}

/* A whole transaction that changes nothing: the reply waits for the queue's changes so far. */
void transaction_report_on(Scope *runner, Queue *queue);

/* Reserving */

/* Makes sure of memory for so many bytes of records from here on. */
bool transaction_reserve(Transaction *transaction, size_t bytes);

/* The same for one step of this timer. If that fails, the runner gets a turn later. */
bool transaction_reserve_step(Transaction *transaction, const Timer *timer);

/* The most that ending this timer of the touched queue can record. */
size_t transaction_ending_size(const Transaction *transaction, const Timer *timer);

/* Backpressure: true if the payer has so much unwritten that the runner must wait for a sync. */
bool transaction_throttle(Transaction *transaction, const Account *payer);

/* Whether a client may take so many ids and so much of the store's room now. */
Outcome transaction_admit(Transaction *transaction, size_t ids, size_t cost, Refusal *refusal);

/* Recording. These do nothing for a timer that isn't durable. */

void transaction_put(Transaction *transaction, const Timer *timer);
void transaction_progress(Transaction *transaction, const Timer *timer, Urgency urgency);
void transaction_delete(Transaction *transaction, const Timer *timer);

/* Records the touched queue's settings, or that those with this id are gone. */
void transaction_put_settings(Transaction *transaction);
void transaction_delete_settings(Transaction *transaction, uint64_t id);

/* Has the open batch committed before long. */
void transaction_flush_eventually(Transaction *transaction);

/* Whether the runner's reply will be held back, as things stand. */
bool transaction_will_wait(const Transaction *transaction);
