/* History, and the daemon's totals. Walks over timers and queues are in listing.c. */
#include "engine/reports.h"

#include "engine/core/history.h"
#include "engine/core/transaction.h"

/* History */

static const Run *newer(const Run *best, const Run *run, int64_t below) {
    return run && run->by_id.key < below && (!best || run->by_id.key > best->by_id.key) ? run
                                                                                        : best;
}

static bool run_matches(const Run *run, const RunQuery *query) {
    return (!query->id || run->facts.timer_id == query->id) &&
           (!query->name.length || span_equal((Span){run->text, run->name_length}, query->name)) &&
           (!query->outcomes || (query->outcomes >> run->facts.outcome & 1));
}

/* The runs that the timer in question pins may have left the queue's own history. */
static const Attachments *pins_for(const Scope *scope, const RunQuery *query) {
    const Timer *timer = query->name.length ? scope_find_name(scope, scope_name(scope, query->name))
                         : query->id        ? scope_find_id(scope, query->id)
                                            : NULL;
    return timer ? attachments_of(timer) : NULL;
}

Outcome engine_next_run(Client *client, const RunQuery *query, uint64_t *place, RunImage *image,
                        Work *work) {
    Queue *queue = queue_find(client->scope.engine, query->queue);
    image->id = 0;
    if (!queue)
        return DONE;
    transaction_report_on(&client->scope, queue);
    const Attachments *pins = pins_for(&queue->scope, query);
    for (; *work > 0; --*work) {
        int64_t below = *place ? (int64_t)(*place & INT64_MAX) : INT64_MAX;
        const Run *run = run_at(treap_locate(&queue->runs, below - 1).before);
        if (pins)
            run = newer(newer(run, pins->latest_run, below), pins->latest_failure, below);
        if (!run)
            return DONE;
        *place = (uint64_t)run->by_id.key;
        if (run_matches(run, query)) {
            *image = run_image(run);
            return DONE;
        }
    }
    return UNFINISHED;
}

/* The daemon as a whole */

Totals engine_totals(const Engine *engine) {
    return (Totals){
        .uptime = elapsed_of(engine) - engine->started,
        .timers = engine->timer_count - engine->timers_being_freed,
        .connections = engine->connection_count,
        .storage = engine->journal.storage,
        .counters = engine->counters,
        .lateness = &engine->lateness,
    };
}

void engine_count_request(Engine *engine, bool is_refused) {
    engine->counters[COUNT_REQUESTS]++;
    engine->counters[COUNT_REFUSED] += is_refused;
}
