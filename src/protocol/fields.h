/* The vocabulary of requests: every op, and every field with the ops that take it. */
#pragma once

#include "engine/types.h"

typedef enum OpTrait {
    ONLY_READS = 1,   /* so it can still be refused after it has run */
    ABOUT_QUEUES = 2, /* even without a `queue` field */
} OpTrait;

/* X(ID, name, traits), the busiest first. op_NAME carries it out. */
#define OPS(X)                                                                                     \
    X(SCHEDULE, schedule, 0)                                                                       \
    X(CANCEL, cancel, 0)                                                                           \
    X(RESCHEDULE, reschedule, 0)                                                                   \
    X(ACK, ack, ABOUT_QUEUES)                                                                      \
    X(RETRY, retry, ABOUT_QUEUES)                                                                  \
    X(EXTEND, extend, ABOUT_QUEUES)                                                                \
    X(FAIL, fail, ABOUT_QUEUES)                                                                    \
    X(RELEASE, release, ABOUT_QUEUES)                                                              \
    X(RECLAIM, reclaim, 0)                                                                         \
    X(TRIGGER, trigger, 0)                                                                         \
    X(SUBSCRIBE, subscribe, 0)                                                                     \
    X(UNSUBSCRIBE, unsubscribe, 0)                                                                 \
    X(OBSERVE, observe, 0)                                                                         \
    X(UNOBSERVE, unobserve, 0)                                                                     \
    X(CONFIGURE, configure, 0)                                                                     \
    X(LIST, list, ONLY_READS)                                                                      \
    X(HISTORY, history, ONLY_READS)                                                                \
    X(RESTORE, restore, 0)                                                                         \
    X(PREVIEW, preview, ONLY_READS)                                                                \
    X(STATS, stats, ONLY_READS | ABOUT_QUEUES)                                                     \
    X(PING, ping, ONLY_READS)

#define OP_ID(id, ...) OP_##id,
typedef enum Op {
    OPS(OP_ID) OP_COUNT
} Op;

#define OP_BIT(op) (UINT32_C(1) << (op))

/* A timer's option has two fields: F_EVERY for schedule, and F_EVERY_EXACT for restore. */
#define OPTION_FIELD_IDS(id, ...) F_##id, F_##id##_EXACT,

typedef enum Field {
    F_OP,
    F_NAME,
    F_AFTER,
    F_QUEUE,
    F_TAG,
    F_DATA,
    F_ID,
    F_AT,
    F_RECEIPT,
    F_NAMES,
    F_IDS,
    F_RECEIPTS,
    F_PAYLOADS,
    F_STATE,
    F_DUE_US,
    F_CLOCK,
    F_DURABLE,
    F_DRY_RUN,
    F_IF_EXISTS,
    F_RESULT,
    F_REASON,
    F_THEN,
    TIMER_OPTIONS(OPTION_FIELD_IDS) F_CRON,
    F_TZ,
    F_COUNT,
    F_UNTIL,
    F_UID,
    F_GID,
    F_PREFIX,
    F_ALL,
    F_PREFETCH,
    F_LEASE,
    F_SKIPPED,
    F_LIMIT,
    F_CURSOR,
    F_FAILING,
    F_OUTCOME,
    F_FROM,
    F_PAUSED,
    F_CONCURRENCY,
    F_RATE,
    F_PER,
    F_BACKOFF,
    F_MAX_BACKOFF,
    F_HISTORY,
    F_RESET,
    F_UNTIL_US,
    F_ATTEMPTS,
    F_MISSED,
    F_LAST,
    F_REPLACED,
    F_EXTRA,
    F_OWED_US,
    F_NEXT_US,
    F_STARTED_US,
    F_LAST_OUTCOME,
    F_LAST_RUN_US,
    F_CREATOR,
    FIELD_COUNT,
} Field;

/* A list of fields. */
typedef const uint8_t *Fields;
#define FIELDS(...) ((const uint8_t[]){__VA_ARGS__, FIELD_COUNT})

/* The JSON types that a field takes, and how it is read. */
typedef enum Shape {
    STRING = 1,
    NUMBER = 2,
    BOOLEAN = 4,
    ARRAY = 8, /* of strings or numbers, for a batch */
    OBJECT = 16,
    SECONDS = 32, /* its numbers are read from their digits, as a double would not be exact */
    NESTED = 64,  /* the array's items may be anything, and are left as they were sent */
    PROSE = 128,  /* the string is never refused for its length or its characters */
} Shape;

typedef struct FieldRule {
    Span name;
    unsigned shapes;
    uint32_t ops;
} FieldRule;

extern const FieldRule field_rules[FIELD_COUNT];
extern const char *const op_names[OP_COUNT];
extern const char *const state_names[STATE_COUNT];
extern const char *const clock_names[CLOCK_COUNT];
extern const char *const event_kind_names[EVENT_KIND_COUNT];

static inline const char *field_name(Field field) {
    return field_rules[field].name.bytes;
}

/* The field of schedule, or if `is_exact` that of list and restore. A count has only one. */
static inline Field field_of_option(Option option, bool is_exact) {
    return (Field)(F_EVERY + 2 * option + (is_exact && option_rules[option].kind != KIND_TALLY));
}

/* FIELD_COUNT if there is none. */
Field field_named(Span key);
