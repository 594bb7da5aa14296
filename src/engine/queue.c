#include "engine/queue.h"

#include <stdlib.h>

#include "engine/engine.h"
#include "engine/lifecycle.h"
#include "engine/subscription.h"

#define EXPIRY_WORK 3
#define OFFER_WORK 5

static int64_t key_of(const Engine *engine, QueueAddress address) {
    SipKey key = engine->secret;
    key.words[0] += (uint64_t)address.owner.id << 1 | address.owner.is_group;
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
         node = treap_next(node)) {
        Scope *scope = CONTAINER_OF(node, Scope, by_key);
        if (scope->is_queue && has_address(queue_of(scope), address))
            return engine->recent_queue = queue_of(scope);
    }
    return NULL;
}

Queue *queue_open(Engine *engine, QueueAddress address, Account *founder) {
    Queue *queue = queue_find(engine, address);
    if (queue)
        return queue;
    Account *account = account_of(engine, address.owner);
    queue = account ? malloc(sizeof *queue + address.name.length) : NULL;
    if (!queue)
        return NULL;
    *queue = (Queue){
        .founder = address.owner.is_group ? founder : account,
        .deliveries.budget = &account->memory,
        .name_length = address.name.length,
    };
    memcpy(queue->name, address.name.bytes, address.name.length);
    scope_init(&queue->scope, engine, account, key_of(engine, address));
    queue->scope.is_queue = true;
    list_init(&queue->ready);
    list_init(&queue->unconfirmed);
    list_init(&queue->hungry);
    list_init(&queue->in_journal);
    budget_charge(&queue->founder->memory, sizeof *queue + queue->name_length);
    return queue;
}

void queue_free(Queue *queue) {
    Engine *engine = queue->scope.engine;
    uint64_t cursor = 0;
    for (Timer *timer; (timer = scope_walk(&queue->scope, &cursor));)
        timer_drop(&queue->scope, timer);
    if (engine->recent_queue == queue)
        engine->recent_queue = NULL;
    budget_refund(&queue->founder->memory, sizeof *queue + queue->name_length);
    list_remove(&queue->in_journal);
    scope_finish(&queue->scope);
    free(queue);
}

void queue_review(Queue *queue) {
    /* An empty queue stays while its last changes are unsynced: "nothing there" must wait too. */
    if (!queue->scope.ids.count && !queue->subscription_count && !list_linked(&queue->in_journal))
        queue_free(queue);
    else if (!list_empty(&queue->ready) && !list_empty(&queue->hungry))
        scope_wake(&queue->scope);
}

static bool take_due(Queue *queue, Work work) {
    for (Timer *timer; work > 0 && (timer = scope_due(&queue->scope, &work)); work -= EXPIRY_WORK) {
        if (timer->owes)
            delivery_time_out(queue, delivery_of(queue, timer), &work);
        else if (!delivery_begin(queue, timer, &work))
            return false;
    }
    scope_watch(&queue->scope);
    return true;
}

static bool offer_ready(Queue *queue, Work work) {
    for (; work > 0 && !list_empty(&queue->ready) && !list_empty(&queue->hungry);
         work -= OFFER_WORK) {
        Delivery *delivery = CONTAINER_OF(queue->ready.next, Delivery, in_line);
        Subscription *taker = CONTAINER_OF(queue->hungry.next, Subscription, in_line);
        if (!journal_hold_back(queue, delivery) && delivery_freshen(queue, delivery, &work) &&
            !subscription_offer(taker, delivery))
            return false;
    }
    return true;
}

void queue_take_turn(Queue *queue) {
    Work work = TURN_WORK / 2;
    timers_recalculate(&queue->scope, &work);
    bool had_memory = take_due(queue, TURN_WORK / 2);
    if (!offer_ready(queue, TURN_WORK) || !had_memory)
        scope_starve(&queue->scope);
    queue_review(queue);
}
