#include "engine/core/staging.h"
#include "engine/requests.h"

/* A second import of a replaced timer's entry finds that expiry here already. */
static const Delivery *find_imported(Engine *engine, const ScheduleOrder *order) {
    const OwedExpiry *owed = &order->image.owed;
    const Queue *queue = owed->replaced ? queue_find(engine, order->image.queue) : NULL;
    if (!queue)
        return NULL;
    Name name = scope_name(&queue->scope, order->names[0]);
    for (PredecessorKind kind = 0; kind < PREDECESSOR_KINDS; kind++) {
        const Delivery *old = NULL;
        for (int i = 0; i < PREFETCH_GROUP && (old = predecessor_next(queue, name, kind, old)); i++)
            if (!old->is_cancelled && old->owed.expiry.due == owed->expiry.due &&
                span_equal(timer_data(old->timer), order->image.spec.data))
                return old;
    }
    return NULL;
}

static Outcome report_imported(Transaction *transaction, const ScheduleOrder *order,
                               const Delivery *imported, ScheduleResult *result) {
    transaction_touch(transaction, queue_find(transaction->engine, order->image.queue));
    transaction->reports = true;
    result->count = 1;
    result->ids[0] = imported->timer->id;
    result->placed[0] = PLACED_KEPT;
    result->due = imported->owed.expiry.due;
    return DONE;
}

static Outcome make_timers(Transaction *transaction, ScheduleOrder *order, ScheduleResult *result,
                           Refusal *refusal) {
    Staging staging; /* too large to clear */
    staging.transaction = transaction;
    staging.refusal = refusal;
    staging.result = result;
    staging.is_durable = false;
    Outcome outcome = staging_begin(&staging, order, 1, 0);
    if (outcome == DONE)
        staging_commit(&staging);
    return outcome;
}

Outcome engine_schedule(Client *client, ScheduleOrder *order, ScheduleResult *result,
                        Refusal *refusal) {
    /* Or a client that is never without due timers would fill its quota with fired ones. */
    scope_reap(&client->scope, order->count);
    Transaction transaction = transaction_begin(&client->scope);
    const Delivery *imported = find_imported(transaction.engine, order);
    Outcome outcome = imported ? report_imported(&transaction, order, imported, result)
                               : make_timers(&transaction, order, result, refusal);
    transaction_commit(&transaction);
    return outcome;
}
