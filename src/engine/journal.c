#include "engine/journal.h"

#include <sys/param.h>

#include "engine/client.h"
#include "engine/engine.h"
#include "engine/image.h"
#include "engine/queue.h"
#include "engine/record.h"

#define ID_RESERVATION (UINT64_C(1) << 26)
#define ACCOUNT_BACKLOG ((size_t)256 << 10)
#define EVENTUAL_DELAY (100 * MILLISECOND)
#define META_REFRESH (10 * SECOND)

void journal_init(Journal *journal) {
    *journal = (Journal){.open_number = 1, .seal_by = NEVER};
    list_init(&journal->clients);
    list_init(&journal->queues);
    list_init(&journal->debtors);
}

static void refund_debtors(Journal *journal, size_t parity) {
    for (List *link = journal->debtors.next; link != &journal->debtors;) {
        Account *account = CONTAINER_OF(link, Account, in_debt);
        link = link->next;
        budget_refund(&account->memory, account->unwritten[parity]);
        account->unwritten[parity] = 0;
        if (account->unwritten[!parity] == 0)
            list_remove(&account->in_debt);
    }
}

void journal_free(Journal *journal) {
    refund_debtors(journal, 0);
    refund_debtors(journal, 1);
    buffer_free(&journal->open.changes);
    buffer_free(&journal->sealed.changes);
}

void journal_shrink(Journal *journal) {
    buffer_shrink(&journal->open.changes);
    if (!journal_is_committing(journal))
        buffer_shrink(&journal->sealed.changes);
}

bool journal_reserve(Engine *engine, size_t bytes) {
    return buffer_reserve(&engine->journal.open.changes, bytes);
}

/* Keeps the queue until the next sync, which looks at it again. */
static void revisit(Queue *queue) {
    list_append(&queue->scope.engine->journal.queues, &queue->in_journal);
}

static bool is_backed_up(const Engine *engine, const Account *account) {
    return account->unwritten[engine->journal.open_number % 2] >= ACCOUNT_BACKLOG;
}

static void charge(Journal *journal, Account *account, size_t bytes) {
    account->unwritten[journal->open_number % 2] += bytes;
    budget_charge(&account->memory, bytes);
    if (!list_linked(&account->in_debt))
        list_append(&journal->debtors, &account->in_debt);
}

static void append(Queue *queue, const Timer *timer, ChangeKind kind, Urgency urgency) {
    Engine *engine = queue->scope.engine;
    Journal *journal = &engine->journal;
    Buffer *changes = &journal->open.changes;
    size_t before = buffer_length(changes);
    if (kind == CHANGE_DELETE) {
        record_write_delete(changes, timer->id);
    } else {
        TimerImage image;
        image_take(&queue->scope, timer, &image);
        record_write(changes, kind, &image);
    }
    size_t size = buffer_length(changes) - before;
    charge(journal, scope_payer(&queue->scope, timer), size);
    if (kind == CHANGE_PUT)
        journal->open.new_timer_bytes += size;
    if (urgency == EVENTUALLY) {
        journal->seal_by = MIN(journal->seal_by, engine_now(engine)->on[ELAPSED] + EVENTUAL_DELAY);
    } else if (queue->batch != journal->open_number) {
        queue->batch = journal->open_number;
        journal->wanted = true;
        revisit(queue);
    }
}

void journal_put(Queue *queue, const Timer *timer) {
    if (timer->durable)
        append(queue, timer, CHANGE_PUT, PROMPTLY);
}

void journal_progress(Queue *queue, const Timer *timer, Urgency urgency) {
    if (!timer->durable)
        return;
    if (urgency == PROMPTLY ||
        !is_backed_up(queue->scope.engine, scope_payer(&queue->scope, timer)))
        append(queue, timer, CHANGE_PROGRESS, urgency);
}

void journal_delete(Queue *queue, const Timer *timer) {
    if (timer->durable)
        append(queue, timer, CHANGE_DELETE, PROMPTLY);
}

void journal_save_meta(Engine *engine) {
    engine->journal.meta_due = INT64_MIN;
    engine->journal.wanted = true;
}

void journal_await(Client *client, const Queue *queue) {
    client->awaited = MAX(client->awaited, queue->batch);
}

void journal_await_all(Client *client) {
    const Journal *journal = &client->scope.engine->journal;
    client->awaited = MAX(client->awaited, journal->open_number - !journal->wanted);
}

BatchNumber journal_awaited(const Client *client) {
    return client->awaited > client->scope.engine->journal.synced_number ? client->awaited : 0;
}

static void ensure_a_sync(Journal *journal) {
    if (!journal_is_committing(journal))
        journal->wanted = true;
}

void journal_wake_on_sync(Client *client) {
    Journal *journal = &client->scope.engine->journal;
    list_append(&journal->clients, &client->in_journal);
    ensure_a_sync(journal);
}

bool journal_push_back(Client *client, const Account *payer) {
    if (!is_backed_up(client->scope.engine, payer))
        return false;
    journal_wake_on_sync(client);
    return true;
}

bool journal_hold_back(Queue *queue, Delivery *delivery) {
    Journal *journal = &queue->scope.engine->journal;
    if (!delivery->timer->gated || delivery->timer->id < journal->confirmed)
        return false;
    list_append(&queue->unconfirmed, &delivery->in_line);
    revisit(queue);
    ensure_a_sync(journal);
    return true;
}

Outcome journal_admit(Client *client, const Account *payer, size_t count, size_t durable_bytes,
                      Refusal *refusal) {
    const Engine *engine = client->scope.engine;
    const Journal *journal = &engine->journal;
    const Storage *storage = &journal->storage;
    size_t on_their_way = journal->open.new_timer_bytes + journal->sealed.new_timer_bytes;
    bool lacks_ids = engine->next_id + count > journal->id_ceiling;
    bool lacks_room = durable_bytes && durable_bytes + on_their_way > storage->room;
    if ((lacks_ids && storage->failing) || (lacks_room && (storage->trouble || !on_their_way))) {
        (void)REFUSE(refusal, STORAGE_FAILED, "the timer can't be stored: %s",
                     storage->trouble ? storage->trouble : "the disk is too full for it");
        return REFUSED;
    }
    if (lacks_ids || lacks_room || (durable_bytes && is_backed_up(engine, payer))) {
        journal_wake_on_sync(client);
        return UNFINISHED;
    }
    return DONE;
}

static bool ids_run_low(const Engine *engine) {
    return !engine->journal.closing &&
           engine->next_id + ID_RESERVATION / 2 > engine->journal.open.id_ceiling;
}

static bool append_meta(Engine *engine) {
    Journal *journal = &engine->journal;
    if (!journal_reserve(engine, RECORD_OVERHEAD))
        return false;
    if (ids_run_low(engine))
        journal->open.id_ceiling = engine->next_id + ID_RESERVATION;
    record_write_meta(&journal->open.changes,
                      &(Meta){journal->open.id_ceiling, engine->secret, engine->timeline});
    journal->meta_due = engine_now(engine)->on[ELAPSED] + META_REFRESH;
    return true;
}

Span journal_seal(Engine *engine) {
    Journal *journal = &engine->journal;
    Micros now = engine_now(engine)->on[ELAPSED];
    if (journal_is_committing(journal) ||
        !(journal->wanted || journal->seal_by <= now || ids_run_low(engine)))
        return SPAN("");
    bool is_empty = buffer_length(&journal->open.changes) == 0;
    if ((is_empty || journal->meta_due <= now || ids_run_low(engine)) && !append_meta(engine) &&
        is_empty) {
        journal->seal_by = now + STARVATION_PAUSE;
        return SPAN("");
    }
    Buffer spent = journal->sealed.changes;
    journal->sealed = journal->open;
    journal->open = (Batch){.changes = spent, .id_ceiling = journal->sealed.id_ceiling};
    journal->open_number++;
    journal->sealed_ids = engine->next_id;
    journal->wanted = journal->meta_due <= now; /* if there was no memory for it */
    journal->seal_by = NEVER;
    return buffer_span(&journal->sealed.changes);
}

static void wake_clients(Journal *journal) {
    for (Client *client; (client = LIST_FIRST(&journal->clients, Client, in_journal));) {
        list_remove(&client->in_journal);
        scope_wake(&client->scope);
    }
}

static void revisit_queues(Journal *journal) {
    for (List *link = journal->queues.next; link != &journal->queues;) {
        Queue *queue = CONTAINER_OF(link, Queue, in_journal);
        link = link->next;
        if (queue->batch <= journal->synced_number)
            list_remove(&queue->in_journal);
        list_splice_front(&queue->ready, &queue->unconfirmed);
        queue_review(queue);
    }
}

void journal_synced(Engine *engine) {
    Journal *journal = &engine->journal;
    journal->synced_number++;
    journal->id_ceiling = journal->sealed.id_ceiling;
    journal->confirmed = journal->wanted ? journal->sealed_ids : engine->next_id;
    journal->sealed.new_timer_bytes = 0;
    buffer_truncate(&journal->sealed.changes, 0);
    refund_debtors(journal, journal->synced_number % 2);
    /* Clients go first in line, so that replies leave before the events that they confirm. */
    wake_clients(journal);
    revisit_queues(journal);
}

void journal_set_storage(Engine *engine, Storage storage) {
    bool has_worsened = storage.trouble && (!engine->journal.storage.trouble ||
                                            storage.failing != engine->journal.storage.failing);
    engine->journal.storage = storage;
    /* Those who waited for room may now have to be refused. */
    if (has_worsened)
        wake_clients(&engine->journal);
}

void journal_close(Engine *engine) {
    engine->journal.closing = true;
    engine->journal.open.id_ceiling = engine->next_id;
    journal_save_meta(engine);
}
