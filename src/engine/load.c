/* Loading the store, and starting. */
#include <sys/param.h>

#include "engine/core/history.h"
#include "engine/core/loading.h"
#include "engine/snapshot.h"
#include "record/record.h"

#define RECLAIM_TIME SECOND

/* No machine is switched off for this long, nor does its clock boot with a later time than this. */
#define ABSURD_LEAD (3650 * DAY)
#define PLAUSIBLE_TIME (INT64_C(1767225600) * SECOND) /* 2026 */

static bool load_meta(Engine *engine, const Change *change, Problem *problem) {
    Meta meta;
    if (!record_read_meta(change, &meta))
        return problem_set(problem, "the daemon's own record is malformed");
    Loading *loading = &engine->loading;
    engine->ids.next = engine->ids.first = MAX(meta.id_ceiling, 1);
    engine->secret = meta.secret;
    loading->has_rebooted = !timeline_is_same_boot(&engine->timeline, &meta.timeline);
    loading->before_reboot = meta.timeline.now;
    Micros step = timeline_resume(&engine->timeline, &meta.timeline);
    loading->was_corrected = step < -CLOCK_CORRECTION;
    engine->former_lead = engine->is_fenced ? -step : 0;
    engine->started = elapsed_of(engine);
    return true;
}

bool engine_load(Engine *engine, const Change *change, Problem *problem) {
    return change->kind == CHANGE_META ? load_meta(engine, change, problem)
                                       : load_object(engine, NULL, change, true, problem);
}

/* While the clock is behind, the floor also serves deadlines that will be carried at the next
 * reboot. But one that came from a clock decades ahead would otherwise stay for good. */
static bool needs_floor(const Engine *engine) {
    const Now *now = now_of(engine);
    Micros lead = -now->to_wall[CARRIED];
    return engine->loading.has_carried ||
           (lead > 0 && (lead < ABSURD_LEAD || now->on[WALL] < PLAUSIBLE_TIME));
}

const Zone *engine_start(Engine *engine, bool kept_connections) {
    if (!needs_floor(engine))
        timeline_drop_floor(&engine->timeline);
    engine->loading.is_over = true;
    engine->ids.first = engine->ids.at_setback = engine->ids.next;
    engine->started = elapsed_of(engine);
    if (!kept_connections)
        engine->reclaim_until = engine->started + MAX(RECLAIM_TIME, engine->reclaim_grace);
    for (TreapNode *node = engine->scopes.first; node; node = treap_next(node)) {
        Scope *scope = scope_at(node);
        if (scope->is_queue)
            history_pin_loaded(queue_of(scope));
        /* Zones and the clock may have changed since the records were written. */
        if (scope->cron_count)
            scope_rearm(scope, engine->loading.was_corrected);
        scope_wake(scope);
    }
    return engine->loading.missing_zone;
}
