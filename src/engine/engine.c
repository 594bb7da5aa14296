#include "engine/engine.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "engine/core/dispatch.h"
#include "engine/core/history.h"
#include "engine/core/states.h"

Engine *engine_new(const EngineSetup *setup) {
    Engine *engine = malloc(sizeof *engine);
    if (!engine)
        return NULL;
    *engine = (Engine){
        .accounts.limits = setup->limits,
        .ids.next = 1,
        .timeline = timeline_start(setup->boot, setup->time),
        .zones = setup->zones,
        .secret = setup->secret,
        .jitter_key = setup->jitter_key,
        .reclaim_until = LONG_AGO,
        .reclaim_grace = setup->reclaim_grace,
        .offer_until = setup->is_fenced ? LONG_AGO : NEVER,
        .history_due = NEVER,
        .meta_due = LONG_AGO,
        .is_fenced = setup->is_fenced,
    };
    engine->started = elapsed_of(engine);
    turns_init(&engine->turns);
    journal_init(&engine->journal, &engine->turns);
    list_init(&engine->unwritten_runs);
    list_init(&engine->unerased_runs);
    list_init(&engine->unwritten_windows);
    return engine;
}

static void free_clients(Engine *engine) {
    for (TreapNode *node = engine->scopes.first; node;) {
        int64_t key = node->key;
        if (scope_at(node)->is_queue) {
            node = treap_next(node);
        } else {
            dispatch_client(client_of(scope_at(node)));
            node = treap_lower_bound(&engine->scopes, key);
        }
    }
}

static void free_queue(Queue *queue) {
    uint64_t cursor = 0;
    for (Timer *timer; (timer = scope_walk(&queue->scope, &cursor));)
        timer_drop(&queue->scope, timer);
    while (history_trim(queue, 0))
        continue;
    queue_free(queue);
}

void engine_free(Engine *engine) {
    engine->reclaim_grace = 0;
    free_clients(engine);
    while (engine->scopes.first)
        free_queue(queue_of(scope_at(engine->scopes.first)));
    history_discard_unwritten(engine);
    journal_free(&engine->journal);
    assert(engine->accounts.memory.used == 0 && engine->accounts.history_bytes == 0);
    assert(engine->timer_count == 0 && engine->timers_being_freed == 0);
    accounts_free(&engine->accounts);
    free(engine);
}

/* Time */

const Now *engine_now(const Engine *engine) {
    return now_of(engine);
}

Micros engine_boot_base(const Engine *engine) {
    return engine->timeline.base;
}

Zones *engine_zones(const Engine *engine) {
    return engine->zones;
}

static void rearm_calendars(Engine *engine, bool correction) {
    for (TreapNode *node = engine->scopes.first; node; node = treap_next(node))
        if (scope_at(node)->cron_count)
            scope_rearm(scope_at(node), correction);
}

void engine_recalculate(Engine *engine) {
    rearm_calendars(engine, false);
}

/* After a step forward, calendar timers are simply overdue. */
static void note_step(Engine *engine, Micros step) {
    engine->meta_due = LONG_AGO;
    engine->journal.wanted = true;
    if (step > 0)
        return;
    engine->ids.at_setback = engine->ids.next;
    rearm_calendars(engine, step < -CLOCK_CORRECTION);
}

static Scope *scope_of_lane(TimerLane *lane) {
    return CONTAINER_OF(lane, ScopeLane, lane)->scope;
}

Micros engine_advance(Engine *engine, ClockReading reading) {
    const Now *now = now_of(engine);
    Micros step = timeline_advance(&engine->timeline, reading);
    if (step)
        note_step(engine, step);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        for (TimerLane *lane;
             (lane = timer_queue_take_lane(&engine->timer_queues[clock], now->on[clock]));)
            scope_wake(scope_of_lane(lane));
    turns_advance(&engine->turns, now->on[ELAPSED]);
    if (engine->history_due <= now->on[WALL] && !engine->is_closing)
        history_age(engine);
    return step;
}

static bool expires_precisely(TimerLane *lane, Micros at) {
    const Scope *scope = scope_of_lane(lane);
    const Timer *timer = timer_of(timer_lane_due(lane, at));
    return timer && !timer->has_delivery && !timer->done && !timer_option(timer, OPTION_SLACK) &&
           (!scope->is_queue ||
            (!list_empty(&queue_of(scope)->with_credit) && list_empty(&queue_of(scope)->ready) &&
             !queue_settings(queue_of(scope))->paused));
}

static Wake wake_for_timers(Engine *engine, Clock clock) {
    TimerQueue *timers = &engine->timer_queues[clock];
    Micros at = timer_queue_next_wake(timers);
    return (Wake){at, at != NEVER && expires_precisely(timer_queue_first_lane(timers), at)};
}

static Wake earlier(Wake a, Wake b) {
    return b.at < a.at ? b : a;
}

Wake engine_next_wake(Engine *engine, Clock clock) {
    Wake timers = wake_for_timers(engine, clock);
    if (clock == WALL)
        return earlier(timers, (Wake){engine->history_due, false});
    const Journal *journal = &engine->journal;
    Micros chores = MIN(turns_next_wake(&engine->turns),
                        journal_is_committing(journal) ? NEVER : journal->seal_by);
    /* A step of the wall clock wakes the daemon, which then asks again. */
    Wake carried = wake_for_timers(engine, CARRIED);
    if (carried.at != LONG_AGO)
        carried.at = moment_on((Moment){carried.at, CARRIED}, ELAPSED, now_of(engine));
    return earlier(earlier(timers, carried), (Wake){chores, false});
}

void engine_offer_until(Engine *engine, Micros time) {
    bool had_stopped = engine->offer_until <= elapsed_of(engine);
    engine->offer_until = time;
    for (TreapNode *node = engine->scopes.first; had_stopped && node; node = treap_next(node))
        if (scope_at(node)->is_queue)
            queue_review(queue_of(scope_at(node)));
}

/* Turns */

bool engine_has_work(Engine *engine) {
    return turns_has_task(&engine->turns);
}

Outlet *engine_take_turn(Engine *engine) {
    Task *task = turns_next(&engine->turns);
    if (!task)
        return NULL;
    Scope *scope = CONTAINER_OF(task, Scope, task);
    if (scope->is_queue)
        dispatch_queue(queue_of(scope));
    else if (client_of(scope)->outlet)
        return client_of(scope)->outlet;
    else
        dispatch_client(client_of(scope));
    return NULL;
}

/* Memory */

const Budget *engine_memory(const Engine *engine) {
    return &engine->accounts.memory;
}

const Limits *engine_limits(const Engine *engine) {
    return &engine->accounts.limits;
}

void engine_limit_memory(Engine *engine, size_t total) {
    engine->accounts.limits.total_memory = total;
}

bool engine_lacks_memory(const Engine *engine) {
    return !list_empty(&engine->turns.waiting_for_memory);
}

void engine_shrink(Engine *engine) {
    journal_shrink(&engine->journal);
}
