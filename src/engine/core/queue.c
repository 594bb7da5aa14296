#include "engine/core/queue.h"

#include <assert.h>

#include "engine/core/rate.h"

static int64_t key_of(const Engine *engine, QueueAddress address) {
    SipKey key = engine->secret;
    key.words[0] += owner_key(address.owner);
    return (int64_t)(siphash(key, address.name) >> 1);
}

static bool has_address(const Queue *queue, QueueAddress address) {
    QueueAddress own = queue_address(queue);
    return owner_equal(own.owner, address.owner) && span_equal(own.name, address.name);
}

Queue *queue_find(Engine *engine, QueueAddress address) {
    if (engine->recent_queue && has_address(engine->recent_queue, address))
        return engine->recent_queue;
    int64_t key = key_of(engine, address);
    for (TreapNode *node = treap_lower_bound(&engine->scopes, key); node && node->key == key;
         node = treap_next(node))
        if (scope_at(node)->is_queue && has_address(queue_of(scope_at(node)), address))
            return engine->recent_queue = queue_of(scope_at(node));
    return NULL;
}

Queue *queue_open(Engine *engine, QueueAddress address, uint32_t creator) {
    Queue *queue = queue_find(engine, address);
    if (queue)
        return queue;
    Account *account = account_of(&engine->accounts, address.owner);
    Account *payer = account && address.owner.is_group
                         ? account_of(&engine->accounts, (Owner){.id = creator})
                         : account;
    queue = payer ? budget_alloc(&payer->memory, sizeof *queue + address.name.length) : NULL;
    if (!queue)
        return NULL;
    *queue = (Queue){
        .payer = payer,
        .deliveries.budget = &account->memory,
        .name_length = address.name.length,
    };
    memcpy(queue->name, address.name.bytes, address.name.length);
    scope_init(&queue->scope, engine, account, key_of(engine, address));
    queue->scope.is_queue = true;
    list_init(&queue->ready);
    list_init(&queue->unconfirmed);
    list_init(&queue->reclaimable);
    list_init(&queue->with_credit);
    list_init(&queue->observers);
    return queue;
}

bool queue_is_unused(const Queue *queue) {
    return !queue->scope.ids.count && !queue->subscription_count && !queue->observer_count &&
           !queue->running && !queue->run_count && !queue->policy;
}

void queue_free(Queue *queue) {
    Engine *engine = queue->scope.engine;
    queue_drop_policy(queue);
    assert(queue_is_unused(queue));
    if (engine->recent_queue == queue)
        engine->recent_queue = NULL;
    scope_finish(&queue->scope);
    table_free(&queue->deliveries);
    budget_free(&queue->payer->memory, queue, queue_size(queue));
}

/* Settings */

bool queue_set_policy(Queue *queue, const SettingsImage *image) {
    if (!queue->policy) {
        Account *payer = scope_payer_for(&queue->scope, image->creator);
        queue->policy = payer ? budget_alloc(&payer->memory, sizeof(Policy)) : NULL;
        if (!queue->policy)
            return false;
        *queue->policy = (Policy){.queue = queue, .payer = payer};
        list_init(&queue->policy->unwritten);
    }
    queue->policy->id = image->id;
    queue->policy->settings = image->settings;
    queue->policy->window = image->window;
    return true;
}

void queue_drop_policy(Queue *queue) {
    Policy *policy = queue->policy;
    if (!policy)
        return;
    list_remove(&policy->unwritten);
    budget_free(&policy->payer->memory, policy, sizeof *policy);
    queue->policy = NULL;
}

SettingsImage policy_image(const Policy *policy) {
    return (SettingsImage){queue_address(policy->queue), policy->payer->owner.id, policy->id,
                           policy->settings, policy->window};
}

/* Offers */

static bool policy_allows_offer(Queue *queue, Policy *policy) {
    Engine *engine = queue->scope.engine;
    const Settings *settings = &policy->settings;
    /* Jobs that may yet be reclaimed may be running too. */
    if (settings->paused ||
        (settings->concurrency &&
         (queue->running >= (size_t)settings->concurrency || !list_empty(&queue->reclaimable))))
        return false;
    Micros now = elapsed_of(engine);
    Micros time = settings->rate ? rate_next_offer(&policy->window, settings, now) : now;
    if (time > now)
        task_wake_at(&engine->turns, &queue->scope.task, time);
    return time <= now;
}

bool queue_may_offer(Queue *queue) {
    const Engine *engine = queue->scope.engine;
    return !list_empty(&queue->ready) && !list_empty(&queue->with_credit) &&
           elapsed_of(engine) < engine->offer_until &&
           (!queue->policy || policy_allows_offer(queue, queue->policy));
}

void queue_note_offer(Queue *queue) {
    Engine *engine = queue->scope.engine;
    Policy *policy = queue->policy;
    if (!policy || !policy->settings.rate)
        return;
    rate_note_offer(&policy->window, &policy->settings, elapsed_of(engine));
    list_append(&engine->unwritten_windows, &policy->unwritten);
}

void queue_review(Queue *queue) {
    Task *task = &queue->scope.task;
    Journal *journal = &queue->scope.engine->journal;
    bool is_unused = queue_is_unused(queue);
    /* An empty queue stays while its last changes are unsynced: "nothing there" must wait too. */
    bool awaits_sync = is_unused && queue->batch > journal->synced_number;
    if (awaits_sync)
        journal_wake_on_sync(journal, task, WAITING_QUEUE);
    else if (is_unused || queue_may_offer(queue))
        scope_wake(&queue->scope);
}
