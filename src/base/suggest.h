/*
 * "Did you mean": the known word nearest to a mistyped one.
 *
 *     Suggestion suggestion = {.typed = word};
 *     for (each known word)
 *         suggestion_offer(&suggestion, known);
 *     if (suggestion.best) ...
 */
#pragma once

#include "base/span.h"

typedef struct Suggestion {
    Span typed;
    const char *best; /* NULL while nothing is near enough */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *known);
