/*
 * All that can fail happens first, and can be undone: the new timers are installed beside those
 * whose names they take. Only then are the old ones retired and the changes journaled.
 */
#include "engine/schedule.h"

#include <sys/param.h>

#include "engine/engine.h"
#include "engine/lifecycle.h"
#include "engine/record.h"

typedef struct Placement {
    Name name;
    Timer *timer;
    Timer *displaced;
} Placement;

typedef struct Scheduling {
    Client *client;
    Scope *scope;
    Account *payer;
    ScheduleOrder *order;
    ScheduleResult *result;
    Refusal *refusal;
    Placement *placements;
    Payload *payload;
    Work catching_up;
    size_t added_cost;
    size_t freed_cost;
    bool reports_durable;
} Scheduling;

static Micros jitter_offset(const Engine *engine, const TimerSpec *spec) {
    Micros jitter = spec->plan.options.jitter;
    if (jitter == 0)
        return 0;
    uint64_t bits = spec->name.length
                        ? siphash(engine->jitter_key, spec->name)
                        : siphash(engine->secret, (Span){(const char *)&spec->id, sizeof spec->id});
    return (Micros)(bits % (uint64_t)jitter);
}

static bool set_first_expiry(const Engine *engine, TimerSpec *spec, Moment time, Refusal *refusal) {
    Plan *plan = &spec->plan;
    plan->options.jitter_offset = jitter_offset(engine, spec);
    plan->next = time.at == NEVER ? (Moment){plan_calendar_start(plan, engine_now(engine)), WALL}
                                  : (Moment){time.at + plan->options.jitter_offset, time.clock};
    if (plan->next.at == NEVER)
        return REFUSE(refusal, BAD_REQUEST,
                      "\"cron\": the schedule never fires in that zone before the year 2200");
    if (moment_on(plan->next, WALL, engine_now(engine)) > plan->until)
        return REFUSE(refusal, BAD_REQUEST,
                      "\"until\" lies before the first expiry, so the timer would never fire");
    return true;
}

static void report(Scheduling *work, size_t index, const Timer *timer, bool kept) {
    ScheduleResult *result = work->result;
    result->ids[index] = timer->id;
    result->kept[index] = kept;
    result->due = moment_on(timer_next(timer), WALL, engine_now(work->scope->engine));
    if (timer->owes && !kept)
        result->due = work->order->image.owed.expiry.due;
    work->reports_durable |= timer->durable;
}

static bool displace(Scheduling *work, Timer *displaced) {
    Scope *scope = work->scope;
    if (!timer_catch_up(scope, displaced, &work->catching_up))
        return refuse_for_memory(work->refusal);
    if (!timer_outlives_replacement(scope, displaced) &&
        scope_payer(scope, displaced) == work->payer)
        work->freed_cost += scope_cost(scope, displaced);
    work->reports_durable |= displaced->durable;
    return true;
}

static bool install(Scheduling *work, size_t index) {
    Scope *scope = work->scope;
    ScheduleOrder *order = work->order;
    Placement *placement = &work->placements[index];
    TimerSpec *spec = &order->image.spec;
    spec->id = scope->engine->next_id++;
    spec->name = placement->name.text;
    if (!order->exact && !set_first_expiry(scope->engine, spec, order->times[index], work->refusal))
        return false;
    placement->timer =
        timer_install(scope, &order->image, placement->name, work->payload, &placement->displaced);
    if (!placement->timer)
        return refuse_for_memory(work->refusal);
    work->payload = timer_payload(placement->timer);
    work->added_cost += scope_cost(scope, placement->timer);
    work->result->replaced = placement->displaced != NULL;
    report(work, index, placement->timer, false);
    return !placement->displaced || displace(work, placement->displaced);
}

static bool place(Scheduling *work, size_t index) {
    Scope *scope = work->scope;
    Name name = work->placements[index].name;
    Timer *existing = work->order->keep && name.text.length ? scope_find_name(scope, name) : NULL;
    if (existing && !timer_catch_up(scope, existing, &work->catching_up))
        return refuse_for_memory(work->refusal);
    if (!existing || !timer_has_expiry_ahead(scope, existing))
        return install(work, index);
    report(work, index, existing, true);
    return true;
}

static void prefetch_group(const Scheduling *work, size_t first) {
    uint32_t hashes[PREFETCH_GROUP];
    size_t count = MIN(work->order->count - first, PREFETCH_GROUP);
    for (size_t i = 0; i < count; i++)
        hashes[i] = table_hash(work->placements[first + i].name.hash);
    scope_prefetch_timers(work->scope, &work->scope->names, hashes, count, true);
}

static bool place_all(Scheduling *work) {
    const ScheduleOrder *order = work->order;
    for (size_t i = 0; i < order->count; i++)
        work->placements[i] = (Placement){.name = scope_name(work->scope, order->names[i])};
    for (size_t i = 0; i < order->count; i++) {
        if (i % PREFETCH_GROUP == 0 && order->count > 1)
            prefetch_group(work, i);
        if (!place(work, i))
            return false;
    }
    /* Replacing a timer by one no larger works even at the limit. */
    return work->added_cost <= work->freed_cost ||
           account_check_quota(work->scope->engine, work->payer, -(ptrdiff_t)work->freed_cost,
                               work->refusal);
}

static void undo(const Scheduling *work) {
    for (size_t i = work->order->count; i-- > 0;)
        if (work->placements[i].timer)
            timer_revoke(work->scope, work->placements[i].timer, work->placements[i].displaced);
}

static void commit(const Scheduling *work) {
    Scope *scope = work->scope;
    for (size_t i = 0; i < work->order->count; i++) {
        const Placement *placement = &work->placements[i];
        if (!placement->timer)
            continue;
        scope->engine->counters[COUNT_SCHEDULED]++;
        if (scope->is_queue)
            journal_put(queue_of(scope), placement->timer);
        if (placement->displaced)
            timer_retire(scope, placement->displaced);
    }
}

/* A reply that is held back keeps even a volatile timer quiet, as its id is not out yet. */
static void gate(const Scheduling *work) {
    bool will_wait = work->reports_durable || journal_awaited(work->client);
    for (size_t i = 0; will_wait && i < work->order->count; i++)
        if (work->placements[i].timer)
            work->placements[i].timer->gated = true;
}

static size_t bound_of_records(const ScheduleOrder *order) {
    size_t size = 0;
    for (size_t i = 0; i < order->count; i++)
        size += record_size_bound(&order->image, order->names[i].length);
    return size;
}

static bool reserve_records(const Scheduling *work, size_t new_bytes) {
    size_t retirements = 0;
    for (size_t i = 0; i < work->order->count; i++) {
        const Timer *displaced = work->placements[i].displaced;
        if (displaced && displaced->durable)
            retirements += displaced->owes ? RECORD_OVERHEAD : CHANGE_OVERHEAD;
    }
    size_t draft = new_bytes ? record_size_bound(&work->order->image, LONGEST_TEXT) : 0;
    return new_bytes + retirements == 0 ||
           journal_reserve(work->scope->engine, new_bytes + draft + retirements) ||
           refuse_for_memory(work->refusal);
}

static Outcome carry_out(Scheduling *work, size_t new_bytes) {
    Placement placements[LARGEST_BATCH];
    work->placements = placements;
    bool accepted = place_all(work) && reserve_records(work, new_bytes);
    if (!accepted)
        undo(work);
    if (accepted && work->scope->is_queue)
        gate(work);
    if (accepted)
        commit(work);
    work->placements = NULL;
    return accepted ? DONE : REFUSED;
}

/* Overdue calendars are slow to catch up, so that is done first, while the batch can still yield.
 */
static Outcome catch_up_namesakes(Scheduling *work) {
    Scope *scope = work->scope;
    for (size_t i = 0; scope->cron_count && work->order->count > 1 && i < work->order->count; i++) {
        Timer *existing = scope_find_name(scope, scope_name(scope, work->order->names[i]));
        if (existing && timer_catch_up(scope, existing, &work->catching_up) &&
            work->catching_up <= 0) {
            scope_wake(&work->client->scope);
            return UNFINISHED;
        }
    }
    return DONE;
}

static Outcome schedule_in_queue(Scheduling *work) {
    Client *client = work->client;
    TimerImage *image = &work->order->image;
    Queue *queue = queue_open(client->scope.engine, image->queue, client->scope.account);
    if (!queue) {
        refuse_for_memory(work->refusal);
        return REFUSED;
    }
    image->spec.creator = image->queue.owner.is_group ? client->scope.account : NULL;
    work->scope = &queue->scope;
    work->payer = image->spec.creator ? image->spec.creator : queue->scope.account;
    size_t new_bytes = image->spec.durable ? bound_of_records(work->order) : 0;
    Outcome outcome =
        journal_admit(client, work->payer, work->order->count, new_bytes, work->refusal);
    if (outcome == DONE)
        outcome = catch_up_namesakes(work);
    if (outcome == DONE)
        outcome = carry_out(work, new_bytes);
    if (outcome == DONE && work->reports_durable)
        journal_await(client, queue);
    queue_review(queue);
    return outcome;
}

static bool check_order(const Engine *engine, const ScheduleOrder *order, Refusal *refusal) {
    const TimerSpec *spec = &order->image.spec;
    if (spec->durable && spec->data.length * order->count > LARGEST_DURABLE_BATCH_DATA)
        return REFUSE(
            refusal, TOO_LARGE,
            "the copies of \"data\" in a durable batch may add up to %zu MiB; send smaller batches",
            LARGEST_DURABLE_BATCH_DATA >> 20);
    if (engine->next_id + order->count >= TIMER_ID_LIMIT)
        return REFUSE(
            refusal, QUOTA_EXCEEDED,
            "all ids are used up; export the timers and import them into a new state folder");
    return true;
}

Outcome engine_schedule(Client *client, ScheduleOrder *order, ScheduleResult *result,
                        Refusal *refusal) {
    if (!check_order(client->scope.engine, order, refusal))
        return REFUSED;
    if (order->dry_run)
        return DONE;
    Scheduling work = {
        .client = client,
        .scope = &client->scope,
        .payer = client->scope.account,
        .order = order,
        .result = result,
        .refusal = refusal,
        .catching_up = TURN_WORK,
    };
    result->replaced = false;
    /* Or a client that is never without due timers would fill its quota with spent ones. */
    scope_reap(&client->scope, order->count);
    return order->image.queue.name.length ? schedule_in_queue(&work) : carry_out(&work, 0);
}
