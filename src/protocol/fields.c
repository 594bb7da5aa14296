#include "protocol/fields.h"

#define SCHEDULE BIT(OP_SCHEDULE)
#define CANCEL BIT(OP_CANCEL)
#define RESCHEDULE BIT(OP_RESCHEDULE)
#define LIST BIT(OP_LIST)
#define RESTORE BIT(OP_RESTORE)
#define PREVIEW BIT(OP_PREVIEW)
#define MAKING (SCHEDULE | RESTORE)
#define AMENDING (CANCEL | RESCHEDULE)
#define SCOPED (MAKING | AMENDING | LIST | BIT(OP_SUBSCRIBE) | BIT(OP_UNSUBSCRIBE))
#define EVERY_OP (BIT(OP_COUNT) - 1)

#define TIME (STRING | NUMBER | SECONDS)

#define RULE(name, shapes, ops)                                                                    \
    { {name, sizeof(name) - 1}, shapes, ops }

const FieldRule field_rules[FIELD_COUNT] = {
    [F_OP] = RULE("op", STRING, EVERY_OP),
    [F_NAME] = RULE("name", STRING, MAKING | AMENDING | LIST),
    [F_AFTER] = RULE("after", TIME | ARRAY, SCHEDULE | RESCHEDULE | BIT(OP_RETRY)),
    [F_QUEUE] = RULE("queue", STRING, SCOPED),
    [F_TAG] = RULE("tag", STRING | NUMBER, EVERY_OP),
    [F_DATA] = RULE("data", STRING | NUMBER | BOOLEAN | ARRAY | OBJECT, MAKING | LIST),
    [F_ID] = RULE("id", NUMBER, AMENDING | LIST | RESTORE),
    [F_AT] = RULE("at", TIME | ARRAY, SCHEDULE | RESCHEDULE),
    [F_RECEIPT] = RULE("receipt", NUMBER, BIT(OP_ACK) | BIT(OP_RETRY) | BIT(OP_EXTEND)),
    [F_NAMES] = RULE("names", ARRAY, SCHEDULE | AMENDING),
    [F_IDS] = RULE("ids", ARRAY, AMENDING),
    [F_RECEIPTS] = RULE("receipts", ARRAY, BIT(OP_ACK)),
    [F_STATE] = RULE("state", STRING, AMENDING | LIST | RESTORE),
    [F_DUE_US] = RULE("due_us", NUMBER, RESTORE),
    [F_CLOCK] = RULE("clock", STRING, RESTORE),
    [F_DURABLE] = RULE("durable", BOOLEAN, MAKING),
    [F_DRY_RUN] = RULE("dry_run", BOOLEAN, RESTORE),
    [F_EVERY] = RULE("every", TIME, SCHEDULE),
    [F_CRON] = RULE("cron", STRING, MAKING | PREVIEW),
    [F_TZ] = RULE("tz", STRING, MAKING | RESCHEDULE | PREVIEW),
    [F_COUNT] = RULE("count", NUMBER, MAKING | PREVIEW),
    [F_UNTIL] = RULE("until", TIME, SCHEDULE),
    [F_IF_EXISTS] = RULE("if_exists", STRING, MAKING),
    [F_SLACK] = RULE("slack", TIME, SCHEDULE),
    [F_JITTER] = RULE("jitter", TIME, SCHEDULE),
    [F_MAX_LATE] = RULE("max_late", TIME, SCHEDULE),
    [F_MAX_ATTEMPTS] = RULE("max_attempts", NUMBER, MAKING),
    [F_UID] = RULE("uid", NUMBER, SCOPED),
    [F_GID] = RULE("gid", NUMBER, SCOPED),
    [F_PREFIX] = RULE("prefix", STRING, CANCEL | LIST),
    [F_ALL] = RULE("all", BOOLEAN, CANCEL | LIST),
    [F_PREFETCH] = RULE("prefetch", NUMBER, BIT(OP_SUBSCRIBE)),
    [F_LEASE] = RULE("lease", TIME, BIT(OP_SUBSCRIBE)),
    [F_REASON] = RULE("reason", STRING, BIT(OP_RETRY) | RESTORE),
    [F_LIMIT] = RULE("limit", NUMBER, LIST),
    [F_CURSOR] = RULE("cursor", STRING, LIST),
    [F_FROM] = RULE("from", TIME, PREVIEW),
    [F_EVERY_US] = RULE("every_us", NUMBER, RESTORE),
    [F_UNTIL_US] = RULE("until_us", NUMBER, RESTORE),
    [F_SLACK_US] = RULE("slack_us", NUMBER, RESTORE),
    [F_JITTER_US] = RULE("jitter_us", NUMBER, RESTORE),
    [F_JITTER_OFFSET_US] = RULE("jitter_offset_us", NUMBER, RESTORE),
    [F_MAX_LATE_US] = RULE("max_late_us", NUMBER, RESTORE),
    [F_ATTEMPTS] = RULE("attempts", NUMBER, RESTORE),
    [F_MISSED] = RULE("missed", NUMBER, RESTORE),
    [F_LAST] = RULE("last", BOOLEAN, RESTORE),
    [F_REPLACED] = RULE("replaced", BOOLEAN, RESTORE),
    [F_OWED_US] = RULE("owed_us", NUMBER, RESTORE),
    [F_NEXT_US] = RULE("next_us", NUMBER, RESTORE),
};

const char *const op_names[OP_COUNT] = {
    [OP_SCHEDULE] = "schedule",
    [OP_CANCEL] = "cancel",
    [OP_RESCHEDULE] = "reschedule",
    [OP_ACK] = "ack",
    [OP_RETRY] = "retry",
    [OP_EXTEND] = "extend",
    [OP_SUBSCRIBE] = "subscribe",
    [OP_UNSUBSCRIBE] = "unsubscribe",
    [OP_LIST] = "list",
    [OP_RESTORE] = "restore",
    [OP_PREVIEW] = "preview",
    [OP_STATS] = "stats",
    [OP_PING] = "ping",
};

const char *const state_names[STATE_COUNT] = {
    [STATE_PENDING] = "pending",
    [STATE_READY] = "ready",
    [STATE_LEASED] = "leased",
    [STATE_FAILED] = "failed",
};

const char *const clock_names[CLOCK_COUNT] = {[ELAPSED] = "elapsed", [WALL] = "wall"};

Field field_named(Span key) {
    Field field = 0;
    for (; field < FIELD_COUNT; field++) {
        Span name = field_rules[field].name;
        if (name.length == key.length && name.bytes[0] == key.bytes[0] && span_equal(name, key))
            break;
    }
    return field;
}
