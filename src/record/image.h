/* What the daemon stores, as plain values. An image borrows its text from whatever it came from. */
#pragma once

#include "base/siphash.h"
#include "timer/timeline.h"
#include "timer/timer.h"

typedef struct Owner {
    uint32_t id;
    bool is_group;
} Owner;

static inline bool owner_equal(Owner a, Owner b) {
    return a.id == b.id && a.is_group == b.is_group;
}

static inline uint64_t owner_key(Owner owner) {
    return (uint64_t)owner.id << 1 | owner.is_group;
}

typedef struct QueueAddress {
    Span name; /* empty for a connection's own timers */
    Owner owner;
} QueueAddress;

/* Timers */

/* These numbers are stored. */
typedef enum DeliveryState {
    READY,
    LEASED,
    WAITING,
    FAILED,
    DELIVERY_STATE_COUNT,
} DeliveryState;

/* An expiry of a queue timer that has happened, and is not settled yet. */
typedef struct OwedExpiry {
    Expiry expiry;
    Moment wait;       /* the end of the lease, of the wait before a retry, or of `max_late` */
    TimerId former_id; /* it was offered under this id, before its timer was declared anew; or 0 */
    uint32_t attempts;
    uint8_t state;
    bool offered : 1;   /* so its `due` is fixed, and `max_late` no longer applies */
    bool replaced : 1;  /* the timer's name has gone to a newer timer */
    bool mergeable : 1; /* and that one's expiry may absorb it; not so if restored or from format 1
                         */
    bool extra : 1;     /* it is outside the timer's schedule and `count` */
    bool again : 1;     /* an extra expiry follows when this one is settled */
} OwedExpiry;

/* Whether a repeating timer ends with it. */
static inline bool owed_is_last(const OwedExpiry *owed, const Plan *plan) {
    return owed->extra ? plan->next.at == NEVER : plan_is_over(plan);
}

typedef struct TimerImage {
    QueueAddress queue;
    uint32_t creator; /* the uid that pays, in a group's queue */
    TimerSpec spec;
    Span cron; /* reading a record leaves it to the caller to make the plan's calendar from these */
    Span zone;
    bool done; /* only its name is left, until the plan's `next` */
    bool has_delivery;
    OwedExpiry owed;
    Micros started; /* on the wall clock, if that is LEASED; else 0 */
    Span reason;    /* of the latest retry */
} TimerImage;

/* Settings */

/* X(ID, member and field, kind, least, most, default). A row's place gives its stored tag. */
#define QUEUE_SETTINGS(X)                                                                          \
    X(PAUSED, paused, FLAG, 0, 1, 0)                                                               \
    X(CONCURRENCY, concurrency, TALLY, 0, INT32_MAX, 0)                                            \
    X(RATE, rate, TALLY, 0, INT32_MAX, 0)                                                          \
    X(PER, per, DURATION, 1, 366 * DAY, SECOND)                                                    \
    X(MAX_ATTEMPTS, max_attempts, TALLY, 1, MOST_ATTEMPTS, 25)                                     \
    X(BACKOFF, backoff, DURATION, 0, 366 * DAY, SECOND)                                            \
    X(MAX_BACKOFF, max_backoff, DURATION, 0, 366 * DAY, HOUR)                                      \
    X(HISTORY, history, TALLY, 0, LONGEST_HISTORY, 100)

#define SETTING_ID(id, ...) SETTING_##id,
typedef enum Setting {
    QUEUE_SETTINGS(SETTING_ID) SETTING_COUNT
} Setting;

typedef union Settings {
    struct {
        QUEUE_SETTINGS(OPTION_MEMBER)
    };
    int64_t values[SETTING_COUNT];
} Settings;

extern const Settings default_settings;

#define RATE_BUCKETS 33

/* A queue's recent offers, oldest first. Those of a bucket count as made at the time of its last.
 */
typedef struct RateWindow {
    size_t length;
    struct {
        Micros last; /* elapsed time */
        int64_t offers;
    } buckets[RATE_BUCKETS];
} RateWindow;

typedef struct SettingsImage {
    QueueAddress queue;
    uint32_t creator;
    uint64_t id;
    Settings settings;
    RateWindow window;
} SettingsImage;

/* History */

/* What can happen to an expiry. The first RUN_OUTCOME_COUNT end a run, and are stored. */
typedef enum EventKind {
    ACKED,
    RETRIED,
    GIVEN_UP,
    LAPSED,
    SKIPPED,
    RUN_OUTCOME_COUNT,
    EXPIRED = RUN_OUTCOME_COUNT,
    OFFERED,
    RELEASED,
    DROPPED, /* only to an observer: it has lost events */
    EVENT_KIND_COUNT,
} EventKind;

typedef struct RunFacts {
    TimerId timer_id;
    Micros due; /* these three are on the wall clock */
    Micros started;
    Micros ended;
    uint32_t attempt;
    uint8_t outcome;
    bool repeats; /* its timer does */
    bool durable;
} RunFacts;

typedef struct RunImage {
    QueueAddress queue;
    uint32_t creator;
    uint64_t id;
    RunFacts facts;
    Span name;
    Span reason;
    Span result;
} RunImage;

/* The daemon itself */

typedef struct Meta {
    TimerId id_ceiling; /* every id that was ever given out is below it */
    SipKey secret;
    Timeline timeline; /* as it was when the record was written */
} Meta;
