/* Which of a scope's timers a request is about. */
#pragma once

#include "engine/image.h"

/* All zeros lets every timer through. */
typedef struct Filter {
    TimerId id;
    Span name;
    Span prefix;
    bool has_state;
    TimerState state;
} Filter;

bool filter_matches(const Filter *filter, const Scope *scope, const Timer *timer);

/* Like scope_walk, but goes straight to the timers that the filter's id or name leaves possible. */
Timer *filter_walk(const Filter *filter, const Scope *scope, uint64_t *cursor);
