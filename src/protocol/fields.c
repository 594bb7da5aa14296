#include "protocol/fields.h"

#include <assert.h>

#define ON(op) OP_BIT(OP_##op)
#define MAKING (ON(SCHEDULE) | ON(RESTORE))
#define AMENDING (ON(CANCEL) | ON(RESCHEDULE))
#define CHOOSING (AMENDING | ON(TRIGGER) | ON(LIST) | ON(HISTORY))
#define JOINING (ON(SUBSCRIBE) | ON(UNSUBSCRIBE) | ON(OBSERVE) | ON(UNOBSERVE))
#define SCOPED (MAKING | CHOOSING | JOINING | ON(RECLAIM) | ON(CONFIGURE))
#define REPORTING (ON(ACK) | ON(RETRY) | ON(FAIL))
#define EVERY_OP (OP_BIT(OP_COUNT) - 1)

#define TIME (STRING | NUMBER | SECONDS)

#define RULE(name, shapes, ops)                                                                    \
    { {name, sizeof(name) - 1}, shapes, ops }

#define IS_TALLY(kind) (KIND_##kind == KIND_TALLY)
#define OPTION_RULES(id, name, kind, least, traits)                                                \
    [F_##id] = RULE(#name, IS_TALLY(kind) ? NUMBER : TIME,                                         \
                    ((traits)&DERIVED ? 0 : ON(SCHEDULE)) | (IS_TALLY(kind) ? ON(RESTORE) : 0) |   \
                        ((traits)&ALSO_A_SETTING ? ON(CONFIGURE) : 0)),                            \
    [F_##id##_EXACT] = RULE(#name "_us", NUMBER, IS_TALLY(kind) ? 0 : ON(RESTORE)),

const FieldRule field_rules[FIELD_COUNT] = {
    [F_OP] = RULE("op", STRING, EVERY_OP),
    [F_NAME] = RULE("name", STRING, MAKING | CHOOSING),
    [F_AFTER] =
        RULE("after", TIME | ARRAY, ON(SCHEDULE) | ON(RESCHEDULE) | ON(RETRY) | ON(RELEASE)),
    [F_QUEUE] = RULE("queue", STRING, SCOPED),
    [F_TAG] = RULE("tag", STRING | NUMBER, EVERY_OP),
    [F_DATA] = RULE("data", STRING | NUMBER | BOOLEAN | ARRAY | OBJECT, MAKING | ON(LIST)),
    [F_ID] = RULE("id", NUMBER, CHOOSING | ON(RESTORE) | ON(RECLAIM)),
    [F_AT] = RULE("at", TIME | ARRAY, ON(SCHEDULE) | ON(RESCHEDULE)),
    [F_RECEIPT] = RULE("receipt", NUMBER, REPORTING | ON(RELEASE) | ON(EXTEND)),
    [F_NAMES] = RULE("names", ARRAY, ON(SCHEDULE) | AMENDING),
    [F_IDS] = RULE("ids", ARRAY, AMENDING),
    [F_RECEIPTS] = RULE("receipts", ARRAY, ON(ACK) | ON(RELEASE)),
    [F_PAYLOADS] = RULE("payloads", ARRAY | NESTED, ON(SCHEDULE)),
    [F_STATE] = RULE("state", STRING, AMENDING | ON(LIST) | ON(RESTORE)),
    [F_DUE_US] = RULE("due_us", NUMBER, ON(RESTORE) | ON(RECLAIM)),
    [F_CLOCK] = RULE("clock", STRING, ON(RESTORE)),
    [F_DURABLE] = RULE("durable", BOOLEAN, MAKING),
    [F_DRY_RUN] = RULE("dry_run", BOOLEAN, ON(RESTORE) | ON(CONFIGURE)),
    [F_IF_EXISTS] = RULE("if_exists", STRING, MAKING),
    [F_RESULT] = RULE("result", STRING | PROSE, REPORTING),
    [F_REASON] = RULE("reason", STRING | PROSE, REPORTING | ON(RESTORE)),
    [F_THEN] = RULE("then", ARRAY | NESTED, ON(ACK)),
    [F_CRON] = RULE("cron", STRING, MAKING | ON(PREVIEW)),
    [F_TZ] = RULE("tz", STRING, MAKING | ON(RESCHEDULE) | ON(PREVIEW)),
    [F_COUNT] = RULE("count", NUMBER, MAKING | ON(PREVIEW)),
    [F_UNTIL] = RULE("until", TIME, ON(SCHEDULE)),
    [F_UID] = RULE("uid", NUMBER, SCOPED),
    [F_GID] = RULE("gid", NUMBER, SCOPED),
    [F_PREFIX] = RULE("prefix", STRING, ON(CANCEL) | ON(LIST)),
    [F_ALL] = RULE("all", BOOLEAN, ON(CANCEL) | ON(LIST) | ON(STATS)),
    [F_PREFETCH] = RULE("prefetch", NUMBER, ON(SUBSCRIBE)),
    [F_LEASE] = RULE("lease", TIME, ON(SUBSCRIBE)),
    [F_SKIPPED] = RULE("skipped", BOOLEAN, ON(ACK)),
    [F_LIMIT] = RULE("limit", NUMBER, ON(LIST) | ON(HISTORY)),
    [F_CURSOR] = RULE("cursor", STRING, ON(LIST) | ON(HISTORY)),
    [F_FAILING] = RULE("failing", NUMBER | BOOLEAN, ON(LIST) | ON(RESTORE)),
    [F_OUTCOME] = RULE("outcome", STRING, ON(HISTORY)),
    [F_FROM] = RULE("from", TIME, ON(PREVIEW)),
    [F_PAUSED] = RULE("paused", BOOLEAN, ON(CONFIGURE)),
    [F_CONCURRENCY] = RULE("concurrency", NUMBER, ON(CONFIGURE)),
    [F_RATE] = RULE("rate", NUMBER, ON(CONFIGURE)),
    [F_PER] = RULE("per", TIME, ON(CONFIGURE)),
    [F_BACKOFF] = RULE("backoff", TIME, ON(CONFIGURE)),
    [F_MAX_BACKOFF] = RULE("max_backoff", TIME, ON(CONFIGURE)),
    [F_HISTORY] = RULE("history", NUMBER, ON(CONFIGURE)),
    [F_RESET] = RULE("reset", BOOLEAN, ON(CONFIGURE)),
    [F_UNTIL_US] = RULE("until_us", NUMBER, ON(RESTORE)),
    [F_ATTEMPTS] = RULE("attempts", NUMBER, ON(RESTORE)),
    [F_MISSED] = RULE("missed", NUMBER, ON(RESTORE)),
    [F_LAST] = RULE("last", BOOLEAN, ON(RESTORE)),
    [F_REPLACED] = RULE("replaced", BOOLEAN, ON(RESTORE)),
    [F_EXTRA] = RULE("extra", BOOLEAN, ON(RESTORE)),
    [F_OWED_US] = RULE("owed_us", NUMBER, ON(RESTORE)),
    [F_NEXT_US] = RULE("next_us", NUMBER, ON(RESTORE)),
    [F_STARTED_US] = RULE("started_us", NUMBER, ON(RESTORE)),
    [F_LAST_OUTCOME] = RULE("last_outcome", STRING, ON(RESTORE)),
    [F_LAST_RUN_US] = RULE("last_run_us", NUMBER, ON(RESTORE)),
    [F_CREATOR] = RULE("creator", NUMBER, ON(RESTORE)),
    TIMER_OPTIONS(OPTION_RULES)};

#define OP_NAME(id, name, traits) #name,
const char *const op_names[OP_COUNT] = {OPS(OP_NAME)};

const char *const state_names[STATE_COUNT] = {
    [STATE_PENDING] = "pending", [STATE_READY] = "ready", [STATE_LEASED] = "leased",
    [STATE_FAILED] = "failed",   [STATE_DONE] = "done",
};

const char *const clock_names[CLOCK_COUNT] = {
    [ELAPSED] = "elapsed", [WALL] = "wall", [CARRIED] = "elapsed"};

const char *const event_kind_names[EVENT_KIND_COUNT] = {
    [ACKED] = "acked",     [RETRIED] = "retried",   [GIVEN_UP] = "failed",
    [LAPSED] = "lapsed",   [SKIPPED] = "skipped",   [EXPIRED] = "expired",
    [OFFERED] = "offered", [RELEASED] = "released", [DROPPED] = "dropped",
};

/* A hash table of the fields' names, with linear probing. FIELD_COUNT marks an empty place. */
static uint8_t index_by_name[UINT8_MAX + 1];

static_assert(2 * FIELD_COUNT < sizeof index_by_name, "searches stay short");

/* Where that key is, or would be. It must not be empty. */
static uint8_t *place_of(Span key) {
    uint8_t place = (uint8_t)(key.length * 41 + key.bytes[0] * 7 + key.bytes[key.length - 1]);
    while (index_by_name[place] != FIELD_COUNT &&
           !span_equal(field_rules[index_by_name[place]].name, key))
        place++;
    return &index_by_name[place];
}

/* Where two fields have one name, the first is found. */
__attribute__((constructor)) static void build_index(void) {
    memset(index_by_name, FIELD_COUNT, sizeof index_by_name);
    for (Field field = FIELD_COUNT; field-- > 0;)
        if (field_rules[field].name.length)
            *place_of(field_rules[field].name) = (uint8_t)field;
}

Field field_named(Span key) {
    return key.length ? *place_of(key) : FIELD_COUNT;
}
