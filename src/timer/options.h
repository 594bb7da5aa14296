/*
 * A timer's options: numbers that are fixed when it is scheduled. Zero means "not set".
 *
 * This one table gives each its member in TimerOptions, its fields in schedule, restore and list,
 * and its tag in stored records. The tag comes from the row's place, so add new rows at the end.
 */
#pragma once

#include <stdbool.h>

#include "base/limits.h"
#include "base/micros.h"

/* X(ID, member and field, kind, least value, traits) */
#define TIMER_OPTIONS(X)                                                                           \
    X(EVERY, every, DURATION, SHORTEST_PERIOD, 0)                                                  \
    X(SLACK, slack, DURATION, 0, 0)                                                                \
    X(JITTER, jitter, DURATION, 0, 0)                                                              \
    X(JITTER_OFFSET, jitter_offset, DURATION, 0, DERIVED)                                          \
    X(MAX_LATE, max_late, DURATION, 1, NEEDS_QUEUE)                                                \
    X(MAX_ATTEMPTS, max_attempts, TALLY, 1, NEEDS_QUEUE | ALSO_A_SETTING)                          \
    X(UNIQUE, unique, DURATION, 1, NEEDS_QUEUE)                                                    \
    X(ANCHOR, anchor, INSTANT, 0, DERIVED) /* the `at` that gave `every` its grid */               \
    X(TOTAL, total, TALLY, 1, DERIVED)     /* the `count` that it was declared with */

/* In list and restore, a time's field ends in "_us". */
typedef enum OptionKind {
    KIND_DURATION,
    KIND_INSTANT,
    KIND_TALLY,
} OptionKind;

typedef enum OptionTrait {
    NEEDS_QUEUE = 1,
    DERIVED = 2, /* the daemon works it out, so schedule doesn't take it */
    ALSO_A_SETTING = 4,
} OptionTrait;

#define OPTION_ID(id, ...) OPTION_##id,
typedef enum Option {
    TIMER_OPTIONS(OPTION_ID) OPTION_COUNT
} Option;

#define OPTION_MEMBER(id, member, ...) int64_t member;
typedef union TimerOptions {
    struct {
        TIMER_OPTIONS(OPTION_MEMBER)
    };
    int64_t values[OPTION_COUNT];
} TimerOptions;

typedef struct OptionRule {
    OptionKind kind;
    unsigned traits;
    int64_t least;
} OptionRule;

extern const OptionRule option_rules[OPTION_COUNT];

static inline bool options_are_unset(const TimerOptions *options) {
    int64_t any = 0;
    for (Option option = 0; option < OPTION_COUNT; option++)
        any |= options->values[option];
    return any == 0;
}

/* Whether a request for one is a request for the other. Derived options don't count. */
bool options_match(const TimerOptions *a, const TimerOptions *b);
