#include "engine/load.h"

#include <sys/param.h>

#include "engine/client.h"
#include "engine/lifecycle.h"

static bool load_meta(Engine *engine, const Change *change, Problem *problem) {
    Meta meta;
    if (!record_read_meta(change, &meta, problem))
        return false;
    engine->next_id = MAX(meta.id_ceiling, 1);
    engine->secret = meta.secret;
    engine->corrected_while_down =
        timeline_resume(&engine->timeline, &meta.timeline) < -CLOCK_CORRECTION;
    engine->started = engine_now(engine)->on[ELAPSED];
    return true;
}

static Scope *scope_for(Engine *engine, Client *client, const TimerImage *image) {
    if (!image->queue.name.length)
        return client ? &client->scope : NULL;
    Queue *queue = queue_open(engine, image->queue, image->spec.creator);
    return queue ? &queue->scope : NULL;
}

Timer *load_timer(Engine *engine, Client *client, const TimerImage *image) {
    Scope *scope = scope_for(engine, client, image);
    if (!scope)
        return NULL;
    Name name = scope_name(scope, image->spec.name);
    table_prefetch(&scope->names, &(uint32_t){table_hash(name.hash)}, 1);
    Timer *older = scope_find_id(scope, image->spec.id);
    Timer *displaced;
    Timer *timer = timer_install(scope, image, name, NULL, &displaced);
    if (!timer)
        return NULL;
    if (displaced && displaced != older)
        timer_retire(scope, displaced);
    if (older)
        timer_drop(scope, older);
    engine->next_id = MAX(engine->next_id, image->spec.id + 1);
    return timer;
}

bool load_stored(Engine *engine, const Change *change, Problem *problem) {
    if (change->kind == CHANGE_META)
        return load_meta(engine, change, problem);
    TimerImage image;
    if (!record_read(engine, change, &image, problem))
        return false;
    image.spec.durable = true;
    return load_timer(engine, NULL, &image) || problem_set(problem, "out of memory");
}

void load_finish(Engine *engine) {
    engine_recalculate(engine, engine->corrected_while_down);
    for (TreapNode *node = engine->scopes.first; node; node = treap_next(node))
        scope_wake(CONTAINER_OF(node, Scope, by_key));
}
