/* A failure, in words for the person who caused it. */
#pragma once

#include <stdbool.h>

typedef struct Problem {
    char text[512];
} Problem;

/* Returns false, so that a check can end with `return problem_set(...)`. */
bool problem_set(Problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));
