/* What the holder of a delivery asks for: ack, retry, fail, release, extend and reclaim. */
#include "engine/core/offers.h"
#include "engine/core/runs.h"
#include "engine/core/staging.h"
#include "engine/requests.h"

/* Looking through more subscriptions than this for each stale receipt would be slow. */
#define MOST_QUEUES_CHECKED 16

/* A stale receipt may be one of any queue that the client takes from. */
static void report_on_subscribed_queues(Transaction *transaction, Client *client) {
    TreapNode *node = client->subscriptions.first;
    for (int i = 0; node && i < MOST_QUEUES_CHECKED; node = treap_next(node), i++) {
        transaction_touch(transaction, subscription_at(node)->queue);
        transaction->reports = true;
    }
    const Journal *journal = &transaction->engine->journal;
    if (node && client->awaited < journal->open_number - !journal->wanted)
        client->awaited = journal->open_number - !journal->wanted;
}

/* False if the client has to wait for the disk. */
static bool add_record_sizes(Transaction *transaction, Client *client, const Settlement *settlement,
                             size_t *size) {
    for (size_t i = 0; i < settlement->count; i++) {
        const Delivery *delivery = subscriptions_find_receipt(client, settlement->receipts[i]);
        if (!delivery)
            continue;
        transaction_touch(transaction, delivery->subscription->queue);
        /* Retries and repeating timers could otherwise fill the journal of a stuck disk for ever.
         */
        if (delivery->timer->durable &&
            transaction_throttle(transaction,
                                 scope_payer(&transaction->queue->scope, delivery->timer)))
            return false;
        *size += transaction_ending_size(transaction, delivery->timer);
    }
    return true;
}

/* Returns whether it counts. Only a plain ack does for a cancelled timer. */
static bool settle(Transaction *transaction, Delivery *delivery, const Settlement *settlement) {
    EventKind outcome = settlement->ending.outcome;
    bool counts = !delivery->is_cancelled ||
                  ((outcome == ACKED || outcome == SKIPPED) && !settlement->then_count);
    transaction_touch(transaction, delivery->subscription->queue);
    transaction->reports |= delivery->timer->durable;
    run_end(transaction, delivery, settlement->ending);
    return counts;
}

static Outcome make_followers(Transaction *transaction, const Delivery *delivery,
                              const Settlement *settlement, ScheduleResult *result,
                              Refusal *refusal) {
    Staging staging; /* too large to clear */
    staging.transaction = transaction;
    staging.refusal = refusal;
    staging.result = result;
    staging.is_durable = delivery->timer->durable;
    Outcome outcome =
        staging_begin(&staging, settlement->then, settlement->then_count, STEP_RECORDS);
    if (outcome == DONE)
        staging_commit(&staging);
    return outcome;
}

/* Does all that can fail or wait. */
static Outcome prepare(Transaction *transaction, Client *client, const Settlement *settlement,
                       ScheduleResult *scheduled, Refusal *refusal) {
    size_t size = 0;
    if (!add_record_sizes(transaction, client, settlement, &size))
        return UNFINISHED;
    const Delivery *delivery =
        settlement->then_count ? subscriptions_find_receipt(client, settlement->receipts[0]) : NULL;
    if (delivery && !delivery->is_cancelled)
        return make_followers(transaction, delivery, settlement, scheduled, refusal);
    if (transaction_reserve(transaction, size))
        return DONE;
    scope_wait_for_memory(&client->scope);
    return UNFINISHED;
}

Outcome engine_settle(Client *client, const Settlement *settlement, uint64_t *settled,
                      ScheduleResult *scheduled, Refusal *refusal) {
    Transaction transaction = transaction_begin(&client->scope);
    *settled = scheduled->count = 0;
    Outcome outcome = prepare(&transaction, client, settlement, scheduled, refusal);
    for (size_t i = 0; i < settlement->count && outcome == DONE; i++) {
        Delivery *delivery = subscriptions_find_receipt(client, settlement->receipts[i]);
        *settled += delivery && settle(&transaction, delivery, settlement);
    }
    if (outcome == DONE && *settled < settlement->count)
        report_on_subscribed_queues(&transaction, client);
    transaction_commit(&transaction);
    return outcome;
}

bool engine_extend(Client *client, uint64_t receipt) {
    Delivery *delivery = subscriptions_find_receipt(client, receipt);
    if (delivery)
        state_enter(delivery->subscription->queue, delivery, LEASED,
                    subscription_lease_end(delivery->subscription));
    return delivery != NULL;
}

/* Reclaiming */

static Timer *find_claimed(const Queue *queue, TimerId id) {
    Timer *timer = scope_find_id(&queue->scope, id);
    const Delivery *inherited = timer ? NULL : delivery_by_former_id(queue, id);
    return inherited ? inherited->timer : timer;
}

/* False when out of memory. */
static bool reclaim(Transaction *transaction, Subscription *subscription, const Claim *claim,
                    uint64_t *receipt) {
    Queue *queue = transaction->queue;
    Timer *timer = find_claimed(queue, claim->id);
    if (!timer)
        return true;
    if (!transaction_reserve_step(transaction, timer) ||
        (!timer->has_delivery && !timer_catch_up(transaction, &queue->scope, timer, &(Work){0})))
        return false;
    Delivery *delivery = delivery_of(queue, timer);
    if (!delivery || !offer_can_reclaim(queue, delivery, claim->due))
        return true;
    if (!delivery->subscription && !offer_reclaim(transaction, delivery, subscription, claim->due))
        return false;
    *receipt = delivery->subscription == subscription ? delivery->receipt : 0;
    return true;
}

Outcome engine_reclaim(Client *client, const Claim *claim, uint64_t *receipt, Refusal *refusal) {
    Transaction transaction = transaction_begin(&client->scope);
    Queue *queue = queue_find(transaction.engine, claim->queue);
    Subscription *subscription = queue ? subscription_find(client, queue) : NULL;
    if (!subscription) {
        (void)REFUSE(refusal, BAD_REQUEST,
                     "only a subscriber can reclaim; subscribe first, with \"prefetch\":0 to be "
                     "offered nothing");
        return REFUSED;
    }
    *receipt = 0;
    transaction_touch(&transaction, queue);
    bool had_memory = reclaim(&transaction, subscription, claim, receipt);
    transaction.reports |= !*receipt;
    transaction_commit(&transaction);
    if (!had_memory)
        scope_wait_for_memory(&client->scope);
    return had_memory ? DONE : UNFINISHED;
}
