#include "engine/scope.h"

#include <sys/param.h>

#include "engine/delivery.h"
#include "engine/engine.h"
#include "engine/timer_list.h"

/* The three table entries that a timer can have. In a group's queue the tables have no one payer.
 */
#define GROUP_INDEX_COST 48

void scope_init(Scope *scope, Engine *engine, Account *account, int64_t key) {
    Budget *budget = &account->memory;
    *scope =
        (Scope){.engine = engine, .account = account, .ids.budget = budget, .names.budget = budget};
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        timer_lane_init(&scope->lanes[clock].lane, &engine->timer_queues[clock], budget);
        scope->lanes[clock].scope = scope;
    }
    list_init(&scope->in_line);
    treap_insert(&engine->scopes, &scope->by_key, key);
}

void scope_finish(Scope *scope) {
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        timer_lane_unwatch(&scope->lanes[clock].lane);
    table_free(&scope->ids);
    table_free(&scope->names);
    list_remove(&scope->in_line);
    treap_remove(&scope->engine->scopes, &scope->by_key);
}

Name scope_name(const Scope *scope, Span text) {
    return (Name){text, siphash(scope->engine->secret, text)};
}

Timer *scope_find_id(const Scope *scope, TimerId id) {
    uint32_t hash = timer_id_hash(id);
    for (TableEntry *entry = table_seek(&scope->ids, hash); entry->hash == hash; entry++) {
        Timer *timer = slab_at(entry->ref);
        if (timer->id == id)
            return timer_is_spent(timer) ? NULL : timer;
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
    return entry && !timer_is_spent(slab_at(entry->ref)) ? slab_at(entry->ref) : NULL;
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

Account *scope_payer(const Scope *scope, const Timer *timer) {
    const TimerExtra *extra = timer_extra(timer);
    return extra && extra->creator ? extra->creator : scope->account;
}

/* A queue timer pays for its Delivery in advance, so that expiring is never refused. */
size_t scope_cost(const Scope *scope, const Timer *timer) {
    return timer_size(timer) + (scope->is_queue ? sizeof(Delivery) : 0) +
           (scope->account->owner.is_group ? GROUP_INDEX_COST : 0);
}

static bool follows_calendar(const Timer *timer) {
    return timer->has_extra && timer_plan(timer)->options.cron;
}

static void pass_name(TableEntry *entry, Timer *heir) {
    timer_of(slab_at(entry->ref))->holds_name = false;
    heir->holds_name = true;
    entry->ref = slab_ref(heir);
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

bool scope_add(Scope *scope, Timer *timer, const Name *name, Timer **displaced) {
    Ref ref = slab_ref(timer);
    *displaced = NULL;
    if (timer->id % PREFETCH_GROUP == 0)
        prefetch_coming_ids(scope, timer->id);
    if (!table_insert(&scope->ids, timer_id_hash(timer->id), ref))
        return false;
    if (name && !claim_name(scope, *name, timer, displaced)) {
        table_remove(&scope->ids, timer_id_hash(timer->id), ref);
        return false;
    }
    budget_charge(&scope_payer(scope, timer)->memory, scope_cost(scope, timer));
    scope->cron_count += follows_calendar(timer);
    scope->durable_count += timer->durable;
    scope->engine->timer_count++;
    return true;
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
    scope->cron_count -= follows_calendar(timer);
    scope->durable_count -= timer->durable;
    scope->engine->timer_count--;
}

void scope_discard(Scope *scope, Timer *timer) {
    scope_file(scope, timer, NO_MOMENT);
    budget_refund(&scope_payer(scope, timer)->memory, scope_cost(scope, timer));
    timer_free(timer);
}

void scope_spend(Scope *scope, Timer *timer) {
    scope_file(scope, timer, NO_MOMENT);
    timer->entry.next = scope->spent;
    scope->spent = slab_ref(timer);
    scope->spent_count++;
    scope->engine->timers_being_freed++;
}

static void reap_group(Scope *scope, size_t count) {
    Timer *timers[PREFETCH_GROUP];
    Name names[PREFETCH_GROUP];
    uint32_t id_hashes[PREFETCH_GROUP] = {0};
    uint32_t name_hashes[PREFETCH_GROUP] = {0};
    for (size_t i = 0; i < count; i++) {
        Timer *timer = timers[i] = slab_at(scope->spent);
        scope->spent = timer->entry.next;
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
    scope->spent_count -= count;
    scope->engine->timers_being_freed -= count;
}

void scope_reap(Scope *scope, size_t most) {
    for (size_t left = MIN(most, scope->spent_count), count; left > 0; left -= count)
        reap_group(scope, count = MIN(left, PREFETCH_GROUP));
}

void scope_file(Scope *scope, Timer *timer, Moment moment) {
    if (timer->filed)
        timer_lane_remove(&scope->lanes[timer->clock].lane, &timer->entry);
    timer->entry.deadline = moment.at;
    timer->clock = moment.clock;
    timer->filed = moment.at != NEVER;
    if (timer->filed)
        timer_lane_add(&scope->lanes[moment.clock].lane, &timer->entry,
                       engine_now(scope->engine)->on[moment.clock]);
}

void scope_file_next(Scope *scope, Timer *timer) {
    scope_file(scope, timer,
               timer->has_extra ? plan_deadline(timer_plan(timer)) : timer_next(timer));
}

static void prefetch_neighbours(const void *const *timers, size_t count) {
    const void *neighbours[2 * PREFETCH_GROUP];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const Timer *timer = timers[i];
        if (timer->filed && timer->entry.previous)
            neighbours[found++] = &timer_entry_at(timer->entry.previous)->next;
        if (timer->filed && timer->entry.next)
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
    if (will_remove && table != &scope->ids)
        prefetch_ids(scope, timers, found);
}

static TimerEntry *lane_due(TimerLane *lane, Micros now, Work *work) {
    TimerEntry *entry = timer_lane_due(lane, now);
    for (unsigned moved; !entry && *work > 0 && (moved = timer_lane_prepare(lane, now));) {
        *work -= (Work)moved;
        entry = timer_lane_due(lane, now);
    }
    return entry;
}

Timer *scope_due(Scope *scope, Work *work) {
    const Now *now = engine_now(scope->engine);
    TimerEntry *elapsed = lane_due(&scope->lanes[ELAPSED].lane, now->on[ELAPSED], work);
    TimerEntry *wall = lane_due(&scope->lanes[WALL].lane, now->on[WALL], work);
    TimerEntry *first =
        !elapsed || (wall && wall->deadline < elapsed->deadline + now->offset) ? wall : elapsed;
    if (first && first->next)
        timer_prefetch(slab_at(first->next));
    return timer_of(first);
}

void scope_watch(Scope *scope) {
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        timer_lane_watch(&scope->lanes[clock].lane);
}
