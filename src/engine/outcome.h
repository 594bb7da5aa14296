/* How a request to the engine went. */
#pragma once

#include "base/problem.h"

typedef enum Outcome {
    DONE,
    REFUSED,    /* nothing has changed, and the Refusal says why */
    UNFINISHED, /* ask again in the client's next turn, which the engine will call */
} Outcome;

typedef enum ErrorCode {
    BAD_JSON,
    BAD_REQUEST,
    UNKNOWN_OP,
    TOO_LARGE,
    QUOTA_EXCEEDED,
    FORBIDDEN,
    STORAGE_FAILED,
} ErrorCode;

typedef struct Refusal {
    ErrorCode code;
    Problem problem;
} Refusal;

/* False, for `return REFUSE(...)`. */
#define REFUSE(refusal, error, ...)                                                                \
    ((refusal)->code = (error), problem_set(&(refusal)->problem, __VA_ARGS__), false)

static inline bool refuse_for_memory(Refusal *refusal) {
    return REFUSE(refusal, QUOTA_EXCEEDED,
                  "the daemon is out of memory; cancel timers or try again later");
}

/* What is left of a turn, in units of roughly 100 ns. Counting work needs no clock. */
typedef int Work;

#define TURN_WORK 800
