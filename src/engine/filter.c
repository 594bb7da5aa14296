#include "engine/filter.h"

/* With more timers of one name than this, searching them for each step costs more than a walk. */
#define MOST_NAMESAKES 32

bool filter_matches(const Filter *filter, const Scope *scope, const Timer *timer) {
    Span name = timer_name(timer);
    return !timer_is_spent(timer) && (!filter->id || timer->id == filter->id) &&
           (!filter->name.length || span_equal(name, filter->name)) &&
           span_starts_with(name, filter->prefix) &&
           (!filter->has_state || timer_state(scope, timer) == filter->state);
}

static Timer *lower_ranked(Timer *best, Timer *timer, uint64_t cursor) {
    if (!timer || timer_id_rank(timer->id) < cursor)
        return best;
    return best && timer_id_rank(best->id) < timer_id_rank(timer->id) ? best : timer;
}

static Timer *step_to(Timer *timer, uint64_t *cursor) {
    if (timer)
        *cursor = timer_id_rank(timer->id) + 1;
    return timer;
}

static Timer *walk_name(const Scope *scope, Name name, uint64_t *cursor) {
    Timer *best = lower_ranked(NULL, scope_find_name(scope, name), *cursor);
    const Delivery *replaced = NULL;
    for (int seen = 0;
         scope->is_queue && (replaced = delivery_next_replaced(queue_of(scope), name, replaced));
         seen++) {
        if (seen == MOST_NAMESAKES)
            return scope_walk(scope, cursor);
        best = lower_ranked(best, replaced->timer, *cursor);
    }
    return step_to(best, cursor);
}

Timer *filter_walk(const Filter *filter, const Scope *scope, uint64_t *cursor) {
    if (filter->id)
        return step_to(lower_ranked(NULL, scope_find_id(scope, filter->id), *cursor), cursor);
    if (filter->name.length)
        return walk_name(scope, scope_name(scope, filter->name), cursor);
    return scope_walk(scope, cursor);
}
