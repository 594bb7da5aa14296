/* cancel, reschedule and trigger. */
#include <sys/param.h>

#include "engine/core/lifecycle.h"
#include "engine/requests.h"

#define AMEND_WORK 3

typedef struct Amending {
    Transaction *transaction;
    Scope *scope;
    const Amendment *amendment;
    AmendmentProgress *progress;
    Work *work;
    /* Apart from `work`, which a list may overdraw so as to be done in one turn. */
    Work *catching_up;
} Amending;

static bool yield(const Amending *job) {
    scope_wake(job->transaction->runner);
    return false;
}

static void cancel(const Amending *job, Timer *timer, const Name *name) {
    job->progress->changed += !timer->done;
    job->scope->engine->counters[COUNT_CANCELLED] += !timer->done;
    if (name)
        scope_release_name(job->scope, timer, *name);
    job->progress->in_flight += timer_cancel(job->transaction, job->scope, timer);
}

/* UNFINISHED when out of memory, and REFUSED if there is nothing to move. */
static Outcome move(const Amending *job, Timer *timer, size_t index) {
    Transaction *transaction = job->transaction;
    if (timer->done)
        return REFUSED;
    if (!timer_catch_up(transaction, job->scope, timer, job->catching_up))
        return UNFINISHED;
    if (job->amendment->kind == TRIGGER_TIMERS)
        return timer_trigger(transaction, timer);
    bool has_moved = timer_reschedule(transaction, job->scope, timer, job->amendment->times[index],
                                      job->catching_up);
    transaction->engine->counters[COUNT_RESCHEDULED] += has_moved;
    return has_moved ? DONE : REFUSED;
}

/* `name` is the one that led to the timer, or NULL. False, with nothing changed, if it has to wait
 * for a later turn. */
static bool amend(const Amending *job, Timer *timer, const Name *name, size_t index) {
    Transaction *transaction = job->transaction;
    bool cancels = job->amendment->kind == CANCEL_TIMERS;
    if (*job->catching_up <= 0)
        return yield(job);
    /* A cancel adds one small record a timer, so only moving can outrun the disk. */
    if ((!cancels && timer->durable &&
         transaction_throttle(transaction, scope_payer(job->scope, timer))) ||
        !transaction_reserve_step(transaction, timer))
        return false;
    transaction->reports |= timer->durable;
    *job->work -= AMEND_WORK;
    if (cancels) {
        cancel(job, timer, name);
        return true;
    }
    Outcome outcome = move(job, timer, index);
    job->progress->changed += outcome == DONE;
    if (outcome == UNFINISHED)
        scope_wait_for_memory(transaction->runner);
    return outcome != UNFINISHED;
}

static const Delivery *live_predecessor(const Queue *queue, Name name) {
    for (PredecessorKind kind = 0; kind < PREDECESSOR_KINDS; kind++)
        for (const Delivery *old = NULL; (old = predecessor_next(queue, name, kind, old));)
            if (!old->is_cancelled)
                return old;
    return NULL;
}

/* One name can have any number of them, so even a list may have to yield. */
static bool cancel_predecessors(const Amending *job, Name name) {
    const Queue *queue = queue_of(job->scope);
    const Delivery *old;
    for (int done = 0; queue->predecessors.root && (old = live_predecessor(queue, name)); done++) {
        if (done > 0 && *job->work <= 0)
            return yield(job);
        if (!amend(job, old->timer, NULL, 0))
            return false;
    }
    return true;
}

static bool amend_listed_one(const Amending *job, Name name, size_t index) {
    const Amendment *amendment = job->amendment;
    Scope *scope = job->scope;
    if (amendment->names && amendment->kind == CANCEL_TIMERS && scope->is_queue &&
        !cancel_predecessors(job, name))
        return false;
    Timer *timer = amendment->names ? scope_find_name(scope, name)
                                    : scope_find_id(scope, amendment->ids[index]);
    /* "Not there" may be so only by a change that is not yet on disk. */
    job->transaction->reports |= !timer;
    return !timer || amend(job, timer, amendment->names ? &name : NULL, index);
}

/* Leaves the hashes of `texts`, if it is those and not `ids`, in `names`. */
static void prefetch_group(const Scope *scope, const TimerId *ids, const Span *texts, Name *names,
                           size_t count, bool will_remove) {
    uint32_t hashes[PREFETCH_GROUP];
    for (size_t i = 0; i < count; i++) {
        names[i] = ids ? (Name){0} : scope_name(scope, texts[i]);
        hashes[i] = ids ? timer_id_hash(ids[i]) : table_hash(names[i].hash);
    }
    if (count > 1)
        scope_prefetch_timers(scope, ids ? &scope->ids : &scope->names, hashes, count, will_remove);
}

void engine_prefetch(const Client *client, bool in_queue, const TimerId *ids, const Span *names,
                     size_t count, bool will_remove) {
    const Queue *queue = in_queue ? client->scope.engine->recent_queue : NULL;
    Name hashed[PREFETCH_GROUP];
    prefetch_group(queue ? &queue->scope : &client->scope, ids, names, hashed, count, will_remove);
}

static bool amend_listed(const Amending *job) {
    const Amendment *amendment = job->amendment;
    uint64_t *position = &job->progress->position;
    while (*position < amendment->count) {
        Name names[PREFETCH_GROUP];
        size_t count = MIN(amendment->count - *position, PREFETCH_GROUP);
        prefetch_group(job->scope, amendment->names ? NULL : amendment->ids + *position,
                       amendment->names ? amendment->names + *position : NULL, names, count,
                       amendment->kind == CANCEL_TIMERS);
        for (size_t i = 0; i < count; i++, ++*position)
            if (!amend_listed_one(job, names[i], *position))
                return false;
    }
    return true;
}

static bool amend_filtered(const Amending *job) {
    AmendmentProgress *progress = job->progress;
    if (!progress->horizon)
        progress->horizon = job->scope->engine->ids.next;
    job->transaction->reports = true;
    for (; *job->work > 0; --*job->work) {
        uint64_t cursor = progress->position;
        Timer *timer = scope_walk(job->scope, &cursor);
        if (!timer)
            return true;
        if (timer->id < progress->horizon &&
            timer_matches(job->scope, timer, &job->amendment->filter) &&
            !amend(job, timer, NULL, 0))
            return false;
        progress->position = cursor;
    }
    return yield(job);
}

Outcome engine_amend(Client *client, const Amendment *amendment, AmendmentProgress *progress,
                     Work *work) {
    Transaction transaction = transaction_begin(&client->scope);
    Amending job = {&transaction, &client->scope, amendment, progress, work, &(Work){TURN_WORK}};
    if (amendment->queue.name.length) {
        Queue *queue = queue_find(transaction.engine, amendment->queue);
        if (!queue)
            return DONE;
        transaction_touch(&transaction, queue);
        job.scope = &queue->scope;
    }
    bool is_done = amendment->ids || amendment->names ? amend_listed(&job) : amend_filtered(&job);
    transaction_commit(&transaction);
    return is_done ? DONE : UNFINISHED;
}
