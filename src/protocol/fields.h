/* The vocabulary of requests: every op, and every field with the ops that take it. */
#pragma once

#include <stdint.h>

#include "base/span.h"
#include "engine/image.h"

typedef enum Op {
    OP_SCHEDULE,
    OP_CANCEL,
    OP_RESCHEDULE,
    OP_ACK,
    OP_RETRY,
    OP_EXTEND,
    OP_SUBSCRIBE,
    OP_UNSUBSCRIBE,
    OP_LIST,
    OP_RESTORE,
    OP_PREVIEW,
    OP_STATS,
    OP_PING,
    OP_COUNT,
} Op;

/* The busiest come first, as keys are looked up in this order. */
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
    F_STATE,
    F_DUE_US,
    F_CLOCK,
    F_DURABLE,
    F_DRY_RUN,
    F_EVERY,
    F_CRON,
    F_TZ,
    F_COUNT,
    F_UNTIL,
    F_IF_EXISTS,
    F_SLACK,
    F_JITTER,
    F_MAX_LATE,
    F_MAX_ATTEMPTS,
    F_UID,
    F_GID,
    F_PREFIX,
    F_ALL,
    F_PREFETCH,
    F_LEASE,
    F_REASON,
    F_LIMIT,
    F_CURSOR,
    F_FROM,
    F_EVERY_US,
    F_UNTIL_US,
    F_SLACK_US,
    F_JITTER_US,
    F_JITTER_OFFSET_US,
    F_MAX_LATE_US,
    F_ATTEMPTS,
    F_MISSED,
    F_LAST,
    F_REPLACED,
    F_OWED_US,
    F_NEXT_US,
    FIELD_COUNT,
} Field;

/* A set of fields, or of ops. */
#define BIT(member) (UINT64_C(1) << (member))

/* The JSON types that a field takes. */
typedef enum Shape {
    STRING = 1,
    NUMBER = 2,
    BOOLEAN = 4,
    ARRAY = 8, /* of strings or numbers, for a batch */
    OBJECT = 16,
    SECONDS = 32, /* its numbers are read from their digits, as a double would not be exact */
} Shape;

typedef struct FieldRule {
    Span name;
    unsigned shapes;
    uint64_t ops;
} FieldRule;

extern const FieldRule field_rules[FIELD_COUNT];
extern const char *const op_names[OP_COUNT];
extern const char *const state_names[STATE_COUNT];
extern const char *const clock_names[CLOCK_COUNT];

static inline const char *field_name(Field field) {
    return field_rules[field].name.bytes;
}

/* FIELD_COUNT if there is none. */
Field field_named(Span key);
