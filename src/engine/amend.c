#include "engine/amend.h"

#include "engine/engine.h"
#include "engine/lifecycle.h"
#include "engine/record.h"

#define AMEND_WORK 3

typedef struct Amending {
    Client *client;
    Scope *scope;
    const Amendment *amendment;
    AmendmentProgress *progress;
    Work *work;
    /* Apart from `work`, which a list may overdraw so as to be done in one turn. */
    Work *catching_up;
} Amending;

static bool yield(const Amending *job) {
    scope_wake(&job->client->scope);
    return false;
}

/* `name` is the one that led to the timer, or NULL. False, with nothing changed, if it has to wait
 * for a later turn. */
static bool amend(const Amending *job, Timer *timer, const Name *name, size_t index) {
    Engine *engine = job->scope->engine;
    AmendmentProgress *progress = job->progress;
    const Moment *times = job->amendment->times;
    if (*job->catching_up <= 0)
        return yield(job);
    /* A cancel adds one small record a timer, so only rescheduling can outrun the disk. */
    if (times && timer->durable && journal_push_back(job->client, scope_payer(job->scope, timer)))
        return false;
    if ((timer->durable && !journal_reserve(engine, RECORD_OVERHEAD)) ||
        (times && !timer_catch_up(job->scope, timer, job->catching_up))) {
        scope_starve(&job->client->scope);
        return false;
    }
    progress->reports_durable |= timer->durable;
    bool changed = !times || timer_reschedule(job->scope, timer, times[index], job->catching_up);
    if (!times && name)
        scope_release_name(job->scope, timer, *name);
    if (!times)
        progress->in_flight += timer_cancel(job->scope, timer);
    progress->changed += changed;
    engine->counters[times ? COUNT_RESCHEDULED : COUNT_CANCELLED] += changed;
    *job->work -= AMEND_WORK;
    return true;
}

/* One name can have any number of them, so even a list may have to yield. */
static bool cancel_replaced(const Amending *job, Name name) {
    const Delivery *delivery;
    for (int done = 0; (delivery = delivery_next_replaced(queue_of(job->scope), name, NULL));
         done++) {
        if (done > 0 && *job->work <= 0)
            return yield(job);
        if (!amend(job, delivery->timer, NULL, 0))
            return false;
    }
    return true;
}

static bool amend_listed_one(const Amending *job, Name name, size_t index) {
    const Amendment *amendment = job->amendment;
    Scope *scope = job->scope;
    if (amendment->names && !amendment->times && scope->is_queue && !cancel_replaced(job, name))
        return false;
    Timer *timer = amendment->names ? scope_find_name(scope, name)
                                    : scope_find_id(scope, amendment->ids[index]);
    /* "Not there" may be so only by a change that is not yet on disk. */
    job->progress->reports_durable |= !timer;
    return !timer || amend(job, timer, amendment->names ? &name : NULL, index);
}

static void prefetch_group(const Amending *job, size_t first, size_t count, Name *names) {
    const Amendment *amendment = job->amendment;
    const Table *table = amendment->names ? &job->scope->names : &job->scope->ids;
    uint32_t hashes[PREFETCH_GROUP];
    for (size_t i = 0; i < count; i++) {
        names[i] =
            amendment->names ? scope_name(job->scope, amendment->names[first + i]) : (Name){0};
        hashes[i] =
            amendment->names ? table_hash(names[i].hash) : timer_id_hash(amendment->ids[first + i]);
    }
    if (count > 1)
        scope_prefetch_timers(job->scope, table, hashes, count, !amendment->times);
}

static bool amend_listed(const Amending *job) {
    uint64_t *position = &job->progress->position;
    while (*position < job->amendment->count) {
        Name names[PREFETCH_GROUP];
        size_t left = job->amendment->count - *position;
        size_t count = left < PREFETCH_GROUP ? left : PREFETCH_GROUP;
        prefetch_group(job, *position, count, names);
        for (size_t i = 0; i < count; i++, ++*position)
            if (!amend_listed_one(job, names[i], *position))
                return false;
    }
    return true;
}

static bool amend_filtered(const Amending *job) {
    AmendmentProgress *progress = job->progress;
    if (!progress->horizon)
        progress->horizon = job->scope->engine->next_id;
    progress->reports_durable = true;
    for (; *job->work > 0; --*job->work) {
        uint64_t cursor = progress->position;
        Timer *timer = scope_walk(job->scope, &cursor);
        if (!timer)
            return true;
        if (timer->id < progress->horizon &&
            filter_matches(&job->amendment->filter, job->scope, timer) &&
            !amend(job, timer, NULL, 0))
            return false;
        progress->position = cursor;
    }
    return yield(job);
}

static Outcome amend_in(const Amending *job) {
    bool is_listed = job->amendment->ids || job->amendment->names;
    return (is_listed ? amend_listed(job) : amend_filtered(job)) ? DONE : UNFINISHED;
}

Outcome engine_amend(Client *client, const Amendment *amendment, AmendmentProgress *progress,
                     Work *work) {
    Engine *engine = client->scope.engine;
    Amending job = {client, &client->scope, amendment, progress, work, &(Work){TURN_WORK}};
    if (!amendment->queue.name.length)
        return amend_in(&job);
    Queue *queue = queue_find(engine, amendment->queue);
    if (!queue)
        return DONE;
    job.scope = &queue->scope;
    Outcome outcome = amend_in(&job);
    if (progress->reports_durable)
        journal_await(client, queue);
    queue_review(queue);
    return outcome;
}
