#include "engine/core/staging.h"

#include <sys/param.h>

#include "engine/core/history.h"

/* One order while it is being staged. */
typedef struct Stage {
    Staging *staging;
    ScheduleOrder *order;
    Scope *scope;
    Account *payer;
    Payload *payload;
    size_t added_cost;
    size_t freed_cost;
} Stage;

static Span payload_of(const ScheduleOrder *order, size_t index) {
    return order->payloads ? order->payloads[index] : order->image.spec.data;
}

/* The new timer */

static Micros jitter_offset(Engine *engine, const TimerSpec *spec) {
    Micros jitter = spec->plan.options.jitter;
    if (jitter == 0)
        return 0;
    uint64_t bits = spec->name.length ? siphash(engine->jitter_key, spec->name) : draw_bits(engine);
    return (Micros)(bits % (uint64_t)jitter);
}

static bool set_first_expiry(const Stage *stage, Moment time) {
    Engine *engine = stage->scope->engine;
    Refusal *refusal = stage->staging->refusal;
    TimerSpec *spec = &stage->order->image.spec;
    Plan *plan = &spec->plan;
    plan->options.jitter_offset = jitter_offset(engine, spec);
    plan->next = time.at == NEVER ? (Moment){plan_calendar_start(plan, now_of(engine)), WALL}
                                  : (Moment){time.at + plan->options.jitter_offset, time.clock};
    /* A later declaration is compared with these. */
    if (stage->scope->is_queue && spec->name.length && plan_repeats(plan)) {
        plan->options.anchor = plan->options.every && time.clock == WALL ? time.at : 0;
        plan->options.total = (int64_t)plan->remaining;
    }
    if (plan->next.at == NEVER)
        return REFUSE(refusal, BAD_REQUEST,
                      "\"cron\": the schedule never fires in that zone before the year 2200");
    if (moment_on(plan->next, WALL, now_of(engine)) > plan->until)
        return REFUSE(refusal, BAD_REQUEST,
                      "\"until\" lies before the first expiry, so the timer would never fire");
    return true;
}

/* What becomes of the name's holder */

static bool is_redeclaration(const Stage *stage, const Timer *holder) {
    return stage->scope->is_queue && timer_repeats(holder) &&
           plan_repeats(&stage->order->image.spec.plan);
}

static bool is_identical(const TimerSpec *spec, const Timer *holder) {
    const Plan *plan = timer_plan(holder);
    return options_match(&plan->options, &spec->plan.options) &&
           plan->options.total == spec->plan.options.total && plan->until == spec->plan.until &&
           span_equal(timer_data(holder), spec->data) &&
           (!plan->calendar || span_equal(plan->calendar->text, spec->plan.calendar->text));
}

static Placed compare_declaration(const Stage *stage, const Timer *holder) {
    const TimerSpec *spec = &stage->order->image.spec;
    const Plan *plan = timer_plan(holder);
    const Now *now = now_of(stage->scope->engine);
    if ((stage->order->restarts && !stage->order->keep) || holder->durable != spec->durable ||
        timer_state(stage->scope, holder) == STATE_FAILED ||
        !plan_has_schedule(plan, &spec->plan, now))
        return PLACED_REPLACED;
    if (is_identical(spec, holder))
        return PLACED_KEPT;
    bool goes_on = plan->next.at != NEVER && moment_on(plan->next, WALL, now) <= spec->plan.until;
    return goes_on ? PLACED_UPDATED : PLACED_REPLACED;
}

static Placed compare_with_holder(const Stage *stage, const Timer *holder) {
    const ScheduleOrder *order = stage->order;
    if (!order->exact && is_redeclaration(stage, holder))
        return compare_declaration(stage, holder);
    TimerState state = timer_state(stage->scope, holder);
    /* A name that is only remembered never takes the place of a timer. */
    if (order->image.done)
        return state == STATE_DONE && !order->keep ? PLACED_NEW : PLACED_KEPT;
    if (order->image.spec.plan.options.unique && !order->exact && state != STATE_FAILED)
        return PLACED_KEPT;
    if (state == STATE_DONE)
        return PLACED_NEW;
    /* A job that is running may not see the change that the new timer stands for. */
    bool is_ending =
        state == STATE_FAILED ||
        (state == STATE_LEASED && delivery_is_last(delivery_of(queue_of(stage->scope), holder)));
    return order->keep && !is_ending ? PLACED_KEPT : PLACED_REPLACED;
}

static bool is_staged(const Staging *staging, const Timer *timer) {
    return timer->id >= staging->first_id || (timer->has_extra && attachments_of(timer)->is_staged);
}

/* Placing */

static void report(const Stage *stage, const Timer *timer, Placed placed) {
    Staging *staging = stage->staging;
    ScheduleResult *result = staging->result;
    const Delivery *delivery =
        timer->has_delivery ? delivery_of(queue_of(stage->scope), timer) : NULL;
    bool tells_owed = delivery && (placed != PLACED_KEPT || delivery_is_last(delivery));
    result->ids[result->count] = timer->id;
    result->placed[result->count++] = (uint8_t)placed;
    result->due = tells_owed ? delivery->owed.expiry.due
                             : moment_on(timer_next(timer), WALL, now_of(stage->scope->engine));
    staging->is_durable |= timer->durable;
    staging->transaction->reports |= timer->durable;
}

static void account_for_displaced(Stage *stage, Placement *placement) {
    Staging *staging = stage->staging;
    Scope *scope = stage->scope;
    const Timer *displaced = placement->displaced;
    bool is_simple = !displaced->has_delivery && !is_staged(staging, displaced) &&
                     !(scope->is_queue && queue_of(scope)->predecessors.root);
    placement->redeclares = is_redeclaration(stage, displaced) && !placement->timer->has_delivery;
    /* One that this request has staged may be due, and then lives on too. */
    bool may_expire = scope->is_queue && is_staged(staging, displaced) &&
                      moment_has_passed(timer_next(displaced), now_of(scope->engine));
    bool goes =
        placement->redeclares || !(may_expire || timer_outlives_replacement(scope, displaced));
    if (goes && scope_payer(scope, displaced) == stage->payer)
        stage->freed_cost += scope_cost(scope, displaced);
    if (scope->durable_count)
        staging->record_bytes += is_simple ? CHANGE_OVERHEAD : STEP_RECORDS;
    staging->is_durable |= displaced->durable;
}

static bool install(Stage *stage, Placement *placement, const TimerImage *image, Placed placed) {
    Timer *timer = placement->timer =
        timer_install(stage->scope, image, placement->name,
                      stage->order->payloads ? NULL : stage->payload, &placement->displaced);
    if (!timer)
        return refuse_for_memory(stage->staging->refusal);
    if (timer->has_extra)
        attachments_of(timer)->is_staged = true;
    stage->payload = timer_payload(timer);
    stage->added_cost += scope_cost(stage->scope, timer);
    if (placement->displaced)
        account_for_displaced(stage, placement);
    if (stage->scope->durable_count && queue_of(stage->scope)->depth[FAILED])
        stage->staging->record_bytes += CHANGE_OVERHEAD;
    if (placed == PLACED_NEW && placement->displaced && !placement->displaced->done)
        placed = PLACED_REPLACED;
    report(stage, timer, placed);
    return true;
}

static bool update(Stage *stage, Placement *placement, const Timer *holder) {
    TimerImage image = stage->order->image;
    image.spec.id = holder->id;
    plan_continue(&image.spec.plan, timer_plan(holder));
    return install(stage, placement, &image, PLACED_UPDATED);
}

static bool catch_up(Stage *stage, Timer *holder) {
    Staging *staging = stage->staging;
    Transaction *transaction = staging->transaction;
    return is_staged(staging, holder) || !scope_is_overdue(stage->scope, holder) ||
           (transaction_reserve(transaction, stage->scope->durable_count ? STEP_RECORDS : 0) &&
            timer_catch_up(transaction, stage->scope, holder, &staging->catching_up));
}

/* Where the holder makes no difference, installing finds it with no second search. */
static Timer *find_holder(const Stage *stage, Name name) {
    const ScheduleOrder *order = stage->order;
    bool matters =
        (stage->scope->is_queue || order->keep) && name.text.length && !order->image.owed.replaced;
    return matters ? scope_find_name(stage->scope, name) : NULL;
}

static bool place(Stage *stage, Placement *placement, size_t index) {
    ScheduleOrder *order = stage->order;
    TimerSpec *spec = &order->image.spec;
    Timer *holder = find_holder(stage, placement->name);
    spec->name = placement->name.text;
    spec->data = payload_of(order, index);
    if (!order->exact && !set_first_expiry(stage, order->times[index]))
        return false;
    if (holder && stage->scope->is_queue && !catch_up(stage, holder))
        return refuse_for_memory(stage->staging->refusal);
    Placed placed = holder ? compare_with_holder(stage, holder) : PLACED_NEW;
    if (placed == PLACED_KEPT) {
        report(stage, holder, placed);
        return true;
    }
    if (placed == PLACED_UPDATED)
        return update(stage, placement, holder);
    spec->id = stage->scope->engine->ids.next++;
    return install(stage, placement, &order->image, placed);
}

static void prefetch_holders(const Scope *scope, const Placement *placements, size_t count) {
    uint32_t hashes[PREFETCH_GROUP];
    for (size_t i = 0; i < count; i++)
        hashes[i] = table_hash(placements[i].name.hash);
    scope_prefetch_timers(scope, &scope->names, hashes, count, true);
}

static bool place_all(Stage *stage) {
    const ScheduleOrder *order = stage->order;
    Placement *placements = stage->staging->placements + stage->staging->result->count;
    for (size_t i = 0; i < order->count; i++) {
        Span name = order->names[i];
        placements[i] = (Placement){name.length ? scope_name(stage->scope, name) : (Name){name, 0},
                                    stage->scope,
                                    order,
                                    NULL,
                                    NULL,
                                    false};
    }
    for (size_t i = 0; i < order->count; i++) {
        if (i % PREFETCH_GROUP == 0 && order->count > 1 && order->names[i].length)
            prefetch_holders(stage->scope, placements + i, MIN(order->count - i, PREFETCH_GROUP));
        if (!place(stage, &placements[i], i))
            return false;
    }
    /* Replacing a timer by one no larger works even at the limit. */
    return stage->added_cost <= stage->freed_cost ||
           account_check_quota(stage->payer, -(ptrdiff_t)stage->freed_cost,
                               stage->staging->refusal);
}

/* Orders */

/* Overdue calendars are slow to catch up, so that is done first, while the batch can still yield.
 */
static bool catch_up_calendars(Stage *stage) {
    const ScheduleOrder *order = stage->order;
    for (size_t i = 0; stage->scope->cron_count && order->count > 1 && i < order->count; i++) {
        Timer *holder = scope_find_name(stage->scope, scope_name(stage->scope, order->names[i]));
        if (holder && catch_up(stage, holder) && stage->staging->catching_up <= 0) {
            scope_wake(stage->staging->transaction->runner);
            return false;
        }
    }
    return true;
}

static Outcome stage_in_queue(Stage *stage) {
    Transaction *transaction = stage->staging->transaction;
    const TimerImage *image = &stage->order->image;
    Queue *queue = queue_open(transaction->engine, image->queue, image->creator);
    transaction_touch(transaction, queue);
    stage->payer = queue ? scope_payer_for(&queue->scope, image->creator) : NULL;
    if (!stage->payer) {
        refuse_for_memory(stage->staging->refusal);
        return REFUSED;
    }
    stage->scope = &queue->scope;
    if ((image->spec.durable && transaction_throttle(transaction, stage->payer)) ||
        !catch_up_calendars(stage))
        return UNFINISHED;
    return place_all(stage) ? DONE : REFUSED;
}

static Outcome stage_order(Staging *staging, ScheduleOrder *order) {
    Scope *own = staging->transaction->runner;
    Stage stage = {.staging = staging, .order = order, .scope = own, .payer = own->task.account};
    if (order->image.queue.name.length)
        return stage_in_queue(&stage);
    return place_all(&stage) ? DONE : REFUSED;
}

static bool add_record_cost(const ScheduleOrder *order, size_t *cost, Refusal *refusal) {
    size_t data = 0;
    if (!order->image.spec.durable)
        return true;
    *cost += order->count * record_timer_bound(&order->image, 0);
    for (size_t i = 0; i < order->count; i++) {
        data += payload_of(order, i).length;
        *cost += order->names[i].length;
    }
    *cost += data;
    return data <= LARGEST_DURABLE_BATCH_DATA ||
           REFUSE(refusal, TOO_LARGE,
                  "the copies of \"data\" in a durable batch may add up to %zu MiB; send smaller "
                  "batches",
                  LARGEST_DURABLE_BATCH_DATA >> 20);
}

static Outcome admit(Staging *staging, const ScheduleOrder *orders, size_t count) {
    size_t timers = 0;
    for (const ScheduleOrder *order = orders; order < orders + count; order++) {
        timers += order->count;
        if (!add_record_cost(order, &staging->record_bytes, staging->refusal))
            return REFUSED;
    }
    if (staging->first_id + timers >= TIMER_ID_LIMIT) {
        (void)REFUSE(
            staging->refusal, QUOTA_EXCEEDED,
            "all ids are used up; export the timers and import them into a new state folder");
        return REFUSED;
    }
    if (!orders->image.queue.name.length)
        return DONE;
    return transaction_admit(staging->transaction, timers, staging->record_bytes, staging->refusal);
}

static void undo(Staging *staging) {
    for (; staging->result->count > 0; staging->result->count--) {
        const Placement *placement = &staging->placements[staging->result->count - 1];
        if (placement->timer)
            timer_revoke(placement->scope, placement->timer, placement->displaced);
        if (placement->scope->is_queue)
            queue_review(queue_of(placement->scope));
    }
}

Outcome staging_begin(Staging *staging, ScheduleOrder *orders, size_t count, size_t more_bytes) {
    Transaction *transaction = staging->transaction;
    staging->first_id = transaction->engine->ids.next;
    staging->record_bytes = staging->result->count = 0;
    staging->catching_up = TURN_WORK;
    Outcome outcome = admit(staging, orders, count);
    for (size_t i = 0; i < count && outcome == DONE; i++)
        outcome = stage_order(staging, &orders[i]);
    if (outcome == DONE && !transaction_reserve(transaction, staging->record_bytes + more_bytes)) {
        refuse_for_memory(staging->refusal);
        outcome = REFUSED;
    }
    if (outcome != DONE)
        undo(staging);
    return outcome;
}

/* Committing */

static void commit(Staging *staging, const Placement *placement) {
    Transaction *transaction = staging->transaction;
    Scope *scope = placement->scope;
    Timer *timer = placement->timer;
    Timer *displaced = placement->displaced;
    transaction_touch(transaction, scope->is_queue ? queue_of(scope) : NULL);
    scope->engine->counters[COUNT_SCHEDULED] += !timer->done;
    if (placement->order->exact && timer_repeats(timer))
        history_restore(queue_of(scope), timer, &placement->order->summary);
    /* A name that stands twice in one request: the first may be due already. */
    if (displaced && displaced->id >= staging->first_id)
        timer_catch_up(transaction, scope, displaced, &staging->catching_up);
    if (placement->redeclares)
        timer_redeclare(transaction, displaced, timer);
    else
        transaction_put(transaction, timer);
    if (scope->is_queue && timer->name_length && !placement->order->exact)
        timer_drop_failed_predecessor(transaction, timer);
    if (displaced && !placement->redeclares)
        timer_retire(transaction, scope, displaced);
}

void staging_commit(Staging *staging) {
    const Placement *end = staging->placements + staging->result->count;
    /* A reply that is held back keeps even a volatile timer quiet, as its id is not out yet. */
    bool will_wait = staging->is_durable || transaction_will_wait(staging->transaction);
    for (const Placement *placement = staging->placements; placement < end; placement++) {
        if (placement->timer)
            placement->timer->gated = will_wait && placement->scope->is_queue;
        if (placement->timer && placement->timer->has_extra)
            attachments_of(placement->timer)->is_staged = false;
    }
    for (const Placement *placement = staging->placements; placement < end; placement++)
        if (placement->timer)
            commit(staging, placement);
}
