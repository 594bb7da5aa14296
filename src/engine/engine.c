#include "engine/engine.h"

#include <sys/param.h>

#include "engine/client.h"
#include "engine/queue.h"

void engine_init(Engine *engine, const EngineSetup *setup) {
    *engine = (Engine){
        .limits = setup->limits,
        .zones = setup->zones,
        .secret = setup->secret,
        .jitter_key = setup->jitter_key,
        .timeline = timeline_start(setup->boot_id, setup->time),
        .next_id = 1,
        .starved_until = NEVER,
    };
    engine->started = engine_now(engine)->on[ELAPSED];
    journal_init(&engine->journal);
    list_init(&engine->accounts_in_line);
    list_init(&engine->starved);
}

/* Clients go first, as they refer to queues. Freeing one may free any queue, hence the lookups. */
static void free_clients(Engine *engine) {
    for (TreapNode *node = engine->scopes.first; node;) {
        Scope *scope = CONTAINER_OF(node, Scope, by_key);
        int64_t key = node->key;
        if (scope->is_queue) {
            node = treap_next(node);
        } else {
            client_take_turn(client_of(scope));
            node = treap_lower_bound(&engine->scopes, key);
        }
    }
}

void engine_free(Engine *engine) {
    free_clients(engine);
    while (engine->scopes.first)
        queue_free(queue_of(CONTAINER_OF(engine->scopes.first, Scope, by_key)));
    journal_free(&engine->journal);
    cron_schedule_release(engine->recent_cron);
    accounts_free(engine);
}

static Scope *scope_of_lane(TimerLane *lane) {
    return CONTAINER_OF(lane, ScopeLane, lane)->scope;
}

Micros engine_advance(Engine *engine, ClockReading reading) {
    const Now *now = engine_now(engine);
    Micros step = timeline_advance(&engine->timeline, reading);
    if (step)
        journal_save_meta(engine);
    /* After a step forward, calendar timers are simply overdue. */
    if (step < 0)
        engine_recalculate(engine, step < -CLOCK_CORRECTION);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        for (TimerLane *lane;
             (lane = timer_queue_take_lane(&engine->timer_queues[clock], now->on[clock]));)
            scope_wake(scope_of_lane(lane));
    turns_wake_starved(engine);
    return step;
}

static bool expires_precisely(TimerLane *lane, Micros at) {
    const Timer *timer = timer_of(timer_lane_due(lane, at));
    return timer && !timer->owes && !(timer->has_extra && timer_plan(timer)->options.slack);
}

Wake engine_next_wake(Engine *engine, Clock clock) {
    TimerQueue *timers = &engine->timer_queues[clock];
    Micros at = timer_queue_next_wake(timers);
    Micros chores = MIN(engine->starved_until,
                        journal_is_committing(&engine->journal) ? NEVER : engine->journal.seal_by);
    if (clock == ELAPSED && chores < at)
        return (Wake){chores, false};
    return (Wake){at, at != NEVER && expires_precisely(timer_queue_first_lane(timers), at)};
}

Client *engine_take_turn(Engine *engine) {
    Scope *scope = turns_next(engine);
    if (!scope)
        return NULL;
    if (scope->is_queue)
        queue_take_turn(queue_of(scope));
    else if (client_of(scope)->outlet)
        return client_of(scope);
    else
        client_take_turn(client_of(scope));
    return NULL;
}

void engine_recalculate(Engine *engine, bool correction) {
    for (TreapNode *node = engine->scopes.first; node; node = treap_next(node)) {
        Scope *scope = CONTAINER_OF(node, Scope, by_key);
        if (scope->cron_count == 0)
            continue;
        scope->recalculation.wanted = true;
        scope->recalculation.correction |= correction;
        scope->recalculation.cursor = 0;
        scope_wake(scope);
    }
}

CronSchedule *engine_cron_schedule(Engine *engine, Span text, const Zone *zone, Refusal *refusal) {
    CronSchedule *recent = engine->recent_cron;
    if (recent && recent->zone == zone && span_equal(cron_schedule_text(recent), text))
        return recent;
    Cron cron = {0};
    refusal->code = BAD_REQUEST;
    if (!cron_parse(text, &cron, &refusal->problem))
        return NULL;
    cron_schedule_release(recent);
    engine->recent_cron = cron_schedule_new(&cron, text, zone);
    if (!engine->recent_cron)
        refuse_for_memory(refusal);
    return engine->recent_cron;
}
