#include "engine/core/loading.h"

#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/lifecycle.h"

static bool malformed(const Change *change, Problem *problem) {
    return problem_set(problem, "record %llu is malformed", (unsigned long long)change->id);
}

static bool out_of_memory(Problem *problem) {
    return problem_set(problem, "out of memory");
}

bool load_image(Engine *engine, const Change *change, StoredTimer *stored, Problem *problem) {
    TimerImage *image = &stored->image;
    Calendar *calendar = &stored->calendar;
    if (!record_read_timer(change, image))
        return malformed(change, problem);
    if (!image->cron.length)
        return true;
    *calendar =
        (Calendar){.zone = zones_find_or_keep(engine->zones, image->zone), .text = image->cron};
    if (!calendar->zone)
        return out_of_memory(problem);
    if (!zone_has_rules(calendar->zone))
        engine->loading.missing_zone = calendar->zone;
    image->spec.plan.calendar = calendar;
    return cron_parse(image->cron, &calendar->cron, problem);
}

/* A crash on a full disk can keep a new timer's record, and lose the one that retired the old. */
static bool retire(Scope *scope, Timer *displaced) {
    Transaction transaction = transaction_begin(scope);
    transaction_touch(&transaction, scope->is_queue ? queue_of(scope) : NULL);
    bool has_memory = transaction_reserve(&transaction, STEP_RECORDS);
    if (has_memory)
        timer_retire(&transaction, scope, displaced);
    transaction_commit(&transaction);
    return has_memory;
}

Timer *load_timer(Engine *engine, Client *client, const TimerImage *image) {
    Queue *queue =
        image->queue.name.length ? queue_open(engine, image->queue, image->creator) : NULL;
    if (image->queue.name.length && !queue)
        return NULL;
    Scope *scope = queue ? &queue->scope : &client->scope;
    Name name = scope_name(scope, image->spec.name);
    table_prefetch(&scope->names, &(uint32_t){table_hash(name.hash)}, 1);
    Timer *older = scope_find_id(scope, image->spec.id);
    Timer *displaced;
    Timer *timer = timer_install(scope, image, name, NULL, &displaced);
    if (timer && displaced && displaced != older && !retire(scope, displaced)) {
        timer_revoke(scope, timer, displaced);
        return NULL;
    }
    if (timer && older)
        timer_drop(scope, older);
    return timer;
}

/* True if the moment has moved to the CARRIED clock. */
static bool carry(Engine *engine, Moment *moment) {
    Loading *loading = &engine->loading;
    bool moves = loading->has_rebooted && moment->clock == ELAPSED && moment->at != NEVER;
    if (moves)
        *moment = moment_to(*moment, CARRIED, &loading->before_reboot);
    loading->has_carried |= moment->clock == CARRIED;
    return moves;
}

/* Once the meta record is of this boot, the timer's own must say which clock it is on. */
static bool record_carried(Engine *engine, const TimerImage *image, const Timer *timer) {
    Queue *queue = queue_find(engine, image->queue);
    Transaction transaction = transaction_begin(&queue->scope);
    transaction_touch(&transaction, queue);
    bool has_memory = transaction_reserve(&transaction, SMALL_RECORD_BOUND);
    if (has_memory)
        transaction_progress(&transaction, timer, PROMPTLY);
    transaction_commit(&transaction);
    return has_memory;
}

static bool load_timer_record(Engine *engine, Client *client, const Change *change, bool is_durable,
                              Problem *problem) {
    StoredTimer stored;
    TimerImage *image = &stored.image;
    if (!load_image(engine, change, &stored, problem))
        return false;
    if ((image->queue.name.length > 0) == (client != NULL) || (client && is_durable))
        return malformed(change, problem);
    image->spec.durable = is_durable;
    bool is_carried = carry(engine, &image->spec.plan.next);
    if (image->has_delivery && image->owed.state == WAITING)
        is_carried |= carry(engine, &image->owed.wait);
    const Timer *timer = load_timer(engine, client, image);
    return (timer && (!is_carried || !is_durable || record_carried(engine, image, timer))) ||
           out_of_memory(problem);
}

static bool load_settings(Engine *engine, const Change *change, Problem *problem) {
    SettingsImage image;
    if (!record_read_settings(change, &image))
        return malformed(change, problem);
    Queue *queue = queue_open(engine, image.queue, image.creator);
    return (queue && queue_set_policy(queue, &image)) || out_of_memory(problem);
}

static bool load_run(Engine *engine, const Change *change, bool is_durable, Problem *problem) {
    RunImage image;
    if (!record_read_run(change, &image))
        return malformed(change, problem);
    image.facts.durable = is_durable;
    Queue *queue = queue_open(engine, image.queue, image.creator);
    return (queue && history_load(queue, &image)) || out_of_memory(problem);
}

bool load_object(Engine *engine, Client *client, const Change *change, bool is_durable,
                 Problem *problem) {
    engine->ids.next = MAX(engine->ids.next, MIN(change->id, TIMER_ID_LIMIT - 1) + 1);
    switch (record_type(change)) {
    case RECORD_SETTINGS:
        return load_settings(engine, change, problem);
    case RECORD_RUN:
        return load_run(engine, change, is_durable, problem);
    default:
        return load_timer_record(engine, client, change, is_durable, problem);
    }
}
