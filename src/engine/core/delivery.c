#include "engine/core/delivery.h"

#include <assert.h>

/* A plain timer has no room for a pointer, so its Delivery is found through a table. */
Delivery *delivery_of(const Queue *queue, const Timer *timer) {
    if (!timer->has_delivery)
        return NULL;
    if (timer->has_extra)
        return attachments_of(timer)->delivery;
    const TableEntry *entry = table_seek(&queue->deliveries, timer_id_hash(timer->id));
    while (((Delivery *)slab_at(entry->ref))->timer != timer)
        entry++;
    return slab_at(entry->ref);
}

Delivery *delivery_new(Queue *queue, Timer *timer) {
    Budget *budget = &queue->scope.engine->deliveries;
    Delivery *delivery = budget_alloc(budget, sizeof *delivery);
    if (!delivery)
        return NULL;
    if (timer->has_extra) {
        attachments_of(timer)->delivery = delivery;
    } else if (!table_insert(&queue->deliveries, timer_id_hash(timer->id), slab_ref(delivery))) {
        budget_free(budget, delivery, sizeof *delivery);
        return NULL;
    }
    *delivery = (Delivery){.timer = timer, .owed.state = READY};
    list_init(&delivery->in_line);
    return delivery;
}

static void unindex(Queue *queue, Delivery *delivery) {
    if (delivery->is_indexed || delivery->is_inherited)
        treap_remove(delivery->is_indexed ? &queue->predecessors : &queue->inherited,
                     &delivery->in_index);
}

void delivery_free(Queue *queue, Delivery *delivery) {
    Timer *timer = delivery->timer;
    assert(!delivery->subscription);
    unindex(queue, delivery);
    list_remove(&delivery->in_line);
    delivery_set_reason(queue, delivery, SPAN(""));
    if (!timer->has_extra)
        table_remove(&queue->deliveries, timer_id_hash(timer->id), slab_ref(delivery));
    timer->has_delivery = false;
    budget_free(&queue->scope.engine->deliveries, delivery, sizeof *delivery);
}

static Span reason_of(const Delivery *delivery) {
    return delivery && delivery->reason ? span_of(delivery->reason) : SPAN("");
}

void delivery_set_reason(Queue *queue, Delivery *delivery, Span reason) {
    Budget *budget = &scope_payer(&queue->scope, delivery->timer)->memory;
    if (delivery->reason)
        budget_free(budget, delivery->reason, strlen(delivery->reason) + 1);
    size_t length = reason.length ? strnlen(reason.bytes, reason.length) : 0;
    delivery->reason = length ? budget_alloc(budget, length + 1) : NULL;
    if (delivery->reason)
        *(char *)mempcpy(delivery->reason, reason.bytes, length) = '\0';
}

void delivery_move(Queue *queue, Delivery *delivery, Timer *successor) {
    char copy[LONGEST_TEXT];
    Span reason = reason_of(delivery);
    reason.bytes = memcpy(copy, reason.bytes, reason.length);
    delivery_set_reason(queue, delivery, SPAN(""));
    delivery->timer->has_delivery = false;
    delivery->timer = successor;
    successor->has_delivery = true;
    attachments_of(successor)->delivery = delivery;
    delivery_set_reason(queue, delivery, reason);
}

/* Predecessors */

static int64_t key_of(Name name, PredecessorKind kind) {
    return (int64_t)(name_rank(name) * PREDECESSOR_KINDS + kind);
}

static PredecessorKind kind_of(const Delivery *delivery) {
    return delivery->owed.state == LEASED ? PREDECESSOR_RUNNING
           : delivery->owed.mergeable     ? PREDECESSOR_MERGEABLE
           : delivery->is_blocked         ? PREDECESSOR_BLOCKED
                                          : PREDECESSOR_OTHER;
}

void delivery_reindex(Queue *queue, Delivery *delivery) {
    unindex(queue, delivery);
    delivery->is_indexed =
        delivery->timer->name_length && (delivery->owed.replaced || delivery->is_cancelled);
    if (delivery->is_indexed)
        treap_insert(&queue->predecessors, &delivery->in_index,
                     key_of(delivery_name(queue, delivery), kind_of(delivery)));
    delivery->is_inherited = !delivery->is_indexed && delivery->owed.former_id;
    if (delivery->is_inherited)
        treap_insert(&queue->inherited, &delivery->in_index, (int64_t)delivery->owed.former_id);
}

Delivery *delivery_by_former_id(const Queue *queue, TimerId id) {
    TreapNode *node = treap_lower_bound(&queue->inherited, (int64_t)id);
    return node && node->key == (int64_t)id ? CONTAINER_OF(node, Delivery, in_index) : NULL;
}

Delivery *predecessor_next(const Queue *queue, Name name, PredecessorKind kind,
                           const Delivery *previous) {
    int64_t key = key_of(name, kind);
    TreapNode *node =
        previous ? treap_next(&previous->in_index) : treap_lower_bound(&queue->predecessors, key);
    for (; node && node->key == key; node = treap_next(node)) {
        Delivery *delivery = CONTAINER_OF(node, Delivery, in_index);
        if (span_equal(timer_name(delivery->timer), name.text))
            return delivery;
    }
    return NULL;
}

Delivery *name_running(const Queue *queue, Name name) {
    const Timer *holder = scope_find_name(&queue->scope, name);
    Delivery *delivery = holder ? delivery_of(queue, holder) : NULL;
    return delivery && delivery->owed.state == LEASED
               ? delivery
               : predecessor_next(queue, name, PREDECESSOR_RUNNING, NULL);
}

/* Timers as values */

void timer_image(const Scope *scope, const Timer *timer, TimerImage *image) {
    const Calendar *calendar = timer_calendar(timer);
    const Delivery *delivery = timer->has_delivery ? delivery_of(queue_of(scope), timer) : NULL;
    image->queue = scope->is_queue ? queue_address(queue_of(scope))
                                   : (QueueAddress){SPAN(""), scope->task.account->owner};
    image->creator = scope_payer(scope, timer)->owner.id;
    image->spec.id = timer->id;
    image->spec.name = timer_name(timer);
    image->spec.data = timer->done ? SPAN("") : timer_data(timer);
    image->spec.plan =
        timer->has_extra && !timer->done ? *timer_plan(timer) : plan_once(timer_next(timer));
    image->spec.durable = timer->durable;
    image->cron = calendar ? calendar->text : SPAN("");
    image->zone = calendar ? span_of(zone_name(calendar->zone)) : SPAN("");
    image->done = timer->done;
    image->has_delivery = timer->has_delivery;
    image->owed = delivery ? delivery->owed : (OwedExpiry){0};
    image->started = delivery && delivery->owed.state == LEASED ? delivery->since : 0;
    image->reason = reason_of(delivery);
}

/* What is due is ready, even if its queue has not had a turn since. */
TimerState timer_state(const Scope *scope, const Timer *timer) {
    if (!scope->is_queue || timer->done)
        return timer->done ? STATE_DONE : STATE_PENDING;
    const Delivery *delivery = delivery_of(queue_of(scope), timer);
    if (delivery && delivery->owed.state != WAITING)
        return delivery->owed.state == READY    ? STATE_READY
               : delivery->owed.state == LEASED ? STATE_LEASED
                                                : STATE_FAILED;
    return moment_has_passed(timer_deadline(timer), now_of(scope->engine)) ? STATE_READY
                                                                           : STATE_PENDING;
}

bool timer_matches(const Scope *scope, const Timer *timer, const Filter *filter) {
    Span name = timer_name(timer);
    return !timer_has_fired(timer) && (!filter->id || timer->id == filter->id) &&
           (!filter->name.length || span_equal(name, filter->name)) &&
           span_starts_with(name, filter->prefix) &&
           (!filter->failing || (timer->has_extra && timer_plan(timer)->failing)) &&
           (!filter->has_state || timer_state(scope, timer) == filter->state);
}
