/* What the libFuzzer targets share. `run` builds and runs them. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/problem.h"
#include "base/span.h"

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition);               \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Each target defines this. */
void fuzz(Span input);

/* A refusal says something, and is safe to print whatever the input was. */
void expect_explained(const Problem *problem);

/* The text between white space, with a NUL at its end. It is good until the next call. */
Span padded(Span text);

/* A number that depends on all of the input, for choices that the input does not spell out. */
uint64_t number_from(Span input);
