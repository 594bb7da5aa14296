#include "engine/core/scope.h"

#include <assert.h>
#include <sys/param.h>

/* What a queue timer pays in advance, so that expiring is never refused. */
#define DELIVERY_COST 144

/* The three table entries that a timer can have. In a group's queue the tables have no one payer.
 */
#define GROUP_INDEX_COST 48

#define RELIVED_WORK 4

static_assert(sizeof(Attachments) <= sizeof(TimerExtra){0}.attachments, "a timer has room");

void scope_init(Scope *scope, Engine *engine, Account *account, int64_t key) {
    Budget *budget = &account->memory;
    *scope = (Scope){.engine = engine, .ids.budget = budget, .names.budget = budget};
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        timer_lane_init(&scope->lanes[clock].lane, &engine->timer_queues[clock], budget);
        scope->lanes[clock].scope = scope;
    }
    task_init(&scope->task, account);
    treap_insert(&engine->scopes, &scope->by_key, key);
}

void scope_finish(Scope *scope) {
    assert(scope->ids.count == 0);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        timer_lane_unwatch(&scope->lanes[clock].lane);
    table_free(&scope->ids);
    table_free(&scope->names);
    task_finish(&scope->engine->turns, &scope->task);
    treap_remove(&scope->engine->scopes, &scope->by_key);
}

/* Finding */

Name scope_name(const Scope *scope, Span text) {
    return (Name){text, siphash(scope->engine->secret, text)};
}

Timer *scope_find_id(const Scope *scope, TimerId id) {
    uint32_t hash = timer_id_hash(id);
    for (TableEntry *entry = table_seek(&scope->ids, hash); entry->hash == hash; entry++) {
        Timer *timer = slab_at(entry->ref);
        if (timer->id == id)
            return timer_has_fired(timer) ? NULL : timer;
    }
    return NULL;
}

static TableEntry *name_entry(const Scope *scope, Name name) {
    uint32_t hash = table_hash(name.hash);
    for (TableEntry *entry = table_seek(&scope->names, hash); entry->hash == hash; entry++)
        if (span_equal(timer_name(slab_at(entry->ref)), name.text))
            return entry;
    return NULL;
}

static Timer *live_timer(const TableEntry *entry) {
    return entry && !timer_has_fired(slab_at(entry->ref)) ? slab_at(entry->ref) : NULL;
}

Timer *scope_find_name(const Scope *scope, Name name) {
    return live_timer(name_entry(scope, name));
}

Timer *scope_walk(const Scope *scope, uint64_t *cursor) {
    const TableEntry *entry = table_lower_bound(&scope->ids, table_hash(*cursor));
    while (entry) {
        table_prefetch_ahead(&scope->ids, entry);
        uint32_t hash = entry->hash;
        Timer *best = NULL;
        for (; entry->hash == hash; entry++) {
            Timer *timer = slab_at(entry->ref);
            uint64_t rank = timer_id_rank(timer->id);
            if (rank >= *cursor && (!best || rank < timer_id_rank(best->id)))
                best = timer;
        }
        if (best) {
            *cursor = timer_id_rank(best->id) + 1;
            return best;
        }
        entry = table_lower_bound(&scope->ids, hash + 1);
    }
    return NULL;
}

static void prefetch_neighbours(const void *const *timers, size_t count) {
    const void *neighbours[2 * PREFETCH_GROUP];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const Timer *timer = timers[i];
        if (timer_is_armed(timer) && timer->entry.previous)
            neighbours[found++] = &timer_entry_at(timer->entry.previous)->next;
        if (timer_is_armed(timer) && timer->entry.next)
            neighbours[found++] = &timer_entry_at(timer->entry.next)->previous;
    }
    prefetch_each(neighbours, found, 1);
}

static void prefetch_ids(const Scope *scope, const void *const *timers, size_t count) {
    uint32_t hashes[PREFETCH_GROUP];
    for (size_t i = 0; i < count; i++)
        hashes[i] = timer_id_hash(((const Timer *)timers[i])->id);
    table_prefetch(&scope->ids, hashes, count);
}

void scope_prefetch_timers(const Scope *scope, const Table *table, const uint32_t *hashes,
                           size_t count, bool will_remove) {
    const void *timers[PREFETCH_GROUP];
    size_t found = 0;
    table_prefetch(table, hashes, count);
    for (size_t i = 0; i < count; i++) {
        const TableEntry *entry = table_seek(table, hashes[i]);
        if (entry->hash == hashes[i])
            timers[found++] = slab_at(entry->ref);
    }
    prefetch_each(timers, found, TIMER_PREFETCH_SIZE);
    prefetch_neighbours(timers, found);
    for (size_t i = 0; will_remove && i < found; i++)
        prefetch(budget_bookkeeping(timers[i]));
    if (will_remove && table != &scope->ids)
        prefetch_ids(scope, timers, found);
}

/* Adding and removing */

Account *scope_payer_for(const Scope *scope, uint32_t creator) {
    Account *owner = scope->task.account;
    return owner->owner.is_group ? account_of(owner->all, (Owner){.id = creator}) : owner;
}

Account *scope_payer(const Scope *scope, const Timer *timer) {
    const Attachments *attached = attachments_of(timer);
    return attached && attached->creator ? attached->creator : scope->task.account;
}

/* What it is charged besides its own memory. */
static size_t surcharge(const Scope *scope, const Timer *timer) {
    return (scope->is_queue && !timer->done ? DELIVERY_COST : 0) +
           (scope->task.account->owner.is_group ? GROUP_INDEX_COST : 0);
}

size_t scope_cost(const Scope *scope, const Timer *timer) {
    return timer_cost(timer) + surcharge(scope, timer);
}

/* `sign` is 1, or -1 to take it out of the counts. */
static void count_timer(Scope *scope, const Timer *timer, int sign) {
    size_t one = (size_t)sign;
    scope->durable_count += one * timer->durable;
    *(timer->done ? &scope->done_count : &scope->engine->timer_count) += one;
    if (timer->has_extra) {
        scope->cron_count += one * (timer_plan(timer)->calendar != NULL);
        scope->failing_count += one * (timer_plan(timer)->failing > 0);
    }
}

static void pass_name(TableEntry *entry, Timer *successor) {
    timer_of(slab_at(entry->ref))->holds_name = false;
    successor->holds_name = true;
    entry->ref = slab_ref(successor);
}

static bool claim_name(Scope *scope, Name name, Timer *timer, Timer **displaced) {
    TableEntry *entry = name_entry(scope, name);
    *displaced = live_timer(entry);
    if (entry)
        pass_name(entry, timer);
    else
        timer->holds_name = table_insert(&scope->names, table_hash(name.hash), slab_ref(timer));
    return timer->holds_name;
}

/* Ids mostly come in a row, so the places of the coming ones are known already. */
static void prefetch_coming_ids(const Scope *scope, TimerId id) {
    uint32_t hashes[PREFETCH_GROUP];
    for (size_t i = 0; i < PREFETCH_GROUP; i++)
        hashes[i] = timer_id_hash(id + 1 + i);
    table_prefetch(&scope->ids, hashes, PREFETCH_GROUP);
}

static bool index_timer(Scope *scope, Timer *timer, const Name *name, Timer **displaced) {
    Ref ref = slab_ref(timer);
    if (timer->id % PREFETCH_GROUP == 0)
        prefetch_coming_ids(scope, timer->id);
    if (!table_insert(&scope->ids, timer_id_hash(timer->id), ref))
        return false;
    if (!name || claim_name(scope, *name, timer, displaced))
        return true;
    table_remove(&scope->ids, timer_id_hash(timer->id), ref);
    return false;
}

Timer *scope_add(Scope *scope, const TimerImage *image, const Name *name, Payload *shared,
                 Timer **displaced) {
    Account *payer = scope_payer_for(scope, image->creator);
    bool is_shared = scope->task.account->owner.is_group;
    Timer *timer = payer ? timer_new(&payer->memory, &image->spec, is_shared, shared) : NULL;
    *displaced = NULL;
    if (!timer)
        return NULL;
    if (!index_timer(scope, timer, name, displaced)) {
        timer_free(&payer->memory, timer);
        return NULL;
    }
    if (is_shared)
        attachments_of(timer)->creator = payer;
    timer->done = image->done;
    budget_charge(&payer->memory, surcharge(scope, timer));
    count_timer(scope, timer, 1);
    return timer;
}

void scope_return_name(Scope *scope, const Timer *timer, Timer *displaced) {
    pass_name(name_entry(scope, scope_name(scope, timer_name(timer))), displaced);
}

void scope_release_name(Scope *scope, Timer *timer, Name name) {
    table_remove(&scope->names, table_hash(name.hash), slab_ref(timer));
    timer->holds_name = false;
}

void scope_unindex(Scope *scope, Timer *timer) {
    if (timer->holds_name)
        scope_release_name(scope, timer, scope_name(scope, timer_name(timer)));
    table_remove(&scope->ids, timer_id_hash(timer->id), slab_ref(timer));
    count_timer(scope, timer, -1);
}

void scope_discard(Scope *scope, Timer *timer) {
    assert(!timer->has_delivery && !timer->holds_name);
    Budget *budget = &scope_payer(scope, timer)->memory;
    scope_arm(scope, timer, NO_MOMENT);
    budget_refund(budget, surcharge(scope, timer));
    timer_free(budget, timer);
}

void scope_mark_done(Scope *scope, Timer *timer, Moment end) {
    count_timer(scope, timer, -1);
    timer->done = true;
    count_timer(scope, timer, 1);
    budget_refund(&scope_payer(scope, timer)->memory, DELIVERY_COST);
    scope_arm_next(scope, timer, end);
}

void scope_set_failing(Scope *scope, Timer *timer, uint32_t failing) {
    count_timer(scope, timer, -1);
    timer_plan(timer)->failing = failing;
    count_timer(scope, timer, 1);
}

void scope_mark_fired(Scope *scope, Timer *timer) {
    scope_arm(scope, timer, NO_MOMENT);
    timer->entry.next = scope->fired;
    scope->fired = slab_ref(timer);
    scope->fired_count++;
    scope->engine->timers_being_freed++;
}

static void reap_group(Scope *scope, size_t count) {
    Timer *timers[PREFETCH_GROUP];
    Name names[PREFETCH_GROUP];
    uint32_t id_hashes[PREFETCH_GROUP] = {0};
    uint32_t name_hashes[PREFETCH_GROUP] = {0};
    for (size_t i = 0; i < count; i++) {
        Timer *timer = timers[i] = slab_at(scope->fired);
        scope->fired = timer->entry.next;
        names[i] = timer->holds_name ? scope_name(scope, timer_name(timer)) : (Name){0};
        id_hashes[i] = timer_id_hash(timer->id);
        name_hashes[i] = table_hash(names[i].hash);
    }
    table_prefetch(&scope->ids, id_hashes, count);
    table_prefetch(&scope->names, name_hashes, count);
    for (size_t i = 0; i < count; i++) {
        if (timers[i]->holds_name)
            scope_release_name(scope, timers[i], names[i]);
        scope_unindex(scope, timers[i]);
        scope_discard(scope, timers[i]);
    }
    scope->fired_count -= count;
    scope->engine->timers_being_freed -= count;
}

void scope_reap(Scope *scope, size_t most) {
    for (size_t left = MIN(most, scope->fired_count), count; left > 0; left -= count)
        reap_group(scope, count = MIN(left, PREFETCH_GROUP));
}

/* Time */

void scope_arm(Scope *scope, Timer *timer, Moment moment) {
    if (timer_is_armed(timer))
        timer_lane_remove(&scope->lanes[timer->clock].lane, &timer->entry);
    timer->entry.deadline = moment.at;
    timer->clock = moment.clock;
    if (timer_is_armed(timer))
        timer_lane_add(&scope->lanes[moment.clock].lane, &timer->entry,
                       now_of(scope->engine)->on[moment.clock]);
}

void scope_arm_next(Scope *scope, Timer *timer, Moment next) {
    assert(!timer->has_delivery && next.at != NEVER);
    Plan *plan = timer_plan(timer);
    if (plan)
        plan->next = next;
    scope_arm(scope, timer, plan ? plan_deadline(plan) : next);
}

static bool skip_relived(Scope *scope, Timer *timer) {
    const Engine *engine = scope->engine;
    if (!timer->has_extra ||
        !plan_skip_relived(timer_plan(timer), now_of(engine), timer->id >= engine->ids.at_setback))
        return false;
    if (!timer->has_delivery)
        scope_arm_next(scope, timer, timer_next(timer));
    return true;
}

bool scope_is_overdue(Scope *scope, Timer *timer) {
    skip_relived(scope, timer);
    return moment_has_passed(timer_next(timer), now_of(scope->engine));
}

static TimerEntry *lane_due(TimerLane *lane, Micros now, Work *work) {
    if (timer_lane_is_empty(lane))
        return NULL;
    TimerEntry *entry = timer_lane_due(lane, now);
    for (unsigned moved; !entry && *work > 0 && (moved = timer_lane_prepare(lane, now));) {
        *work -= (Work)moved;
        entry = timer_lane_due(lane, now);
    }
    return entry;
}

static Timer *first_due(Scope *scope, Work *work) {
    const Now *now = now_of(scope->engine);
    TimerEntry *first = NULL;
    Micros earliest = NEVER;
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        TimerEntry *entry = lane_due(&scope->lanes[clock].lane, now->on[clock], work);
        if (entry && entry->deadline + now->to_wall[clock] < earliest) {
            first = entry;
            earliest = entry->deadline + now->to_wall[clock];
        }
    }
    return timer_of(first);
}

Timer *scope_due(Scope *scope, Work *work) {
    Timer *timer;
    while ((timer = first_due(scope, work)) && skip_relived(scope, timer) && !timer->has_delivery)
        if ((*work -= RELIVED_WORK) <= 0)
            return NULL;
    if (timer && timer->entry.next)
        timer_prefetch(slab_at(timer->entry.next));
    return timer;
}

void scope_watch(Scope *scope) {
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        timer_lane_watch(&scope->lanes[clock].lane);
}

void scope_rearm(Scope *scope, bool correction) {
    scope->rearming.wanted = true;
    scope->rearming.correction |= correction;
    scope->rearming.cursor = 0;
    scope_wake(scope);
}
