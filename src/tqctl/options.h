/* Every option, once. Parsing, help, suggestions and completion all read this table. */
#pragma once

#include <stdint.h>

/* Help lists options in this order. */
typedef enum OptionId {
    OPTION_AFTER,
    OPTION_AT,
    OPTION_EVERY,
    OPTION_CRON,
    OPTION_TZ,
    OPTION_FROM,
    OPTION_UNTIL,
    OPTION_COUNT,
    OPTION_NAME,
    OPTION_NAMES,
    OPTION_ID,
    OPTION_PREFIX,
    OPTION_STATE,
    OPTION_FAILED,
    OPTION_ALL,
    OPTION_LIMIT,
    OPTION_KEEP,
    OPTION_IF_EXISTS,
    OPTION_DATA,
    OPTION_DATA_JSON,
    OPTION_DATA_FILE,
    OPTION_DATA_JSON_FILE,
    OPTION_SLACK,
    OPTION_JITTER,
    OPTION_MAX_LATE,
    OPTION_MAX_ATTEMPTS,
    OPTION_DURABLE,
    OPTION_NO_DURABLE,
    OPTION_JOBS,
    OPTION_PREFETCH,
    OPTION_LEASE,
    OPTION_DRY_RUN,
    OPTION_PROMETHEUS,
    OPTION_INTERVAL,
    OPTION_GROUP,
    OPTION_UID,
    OPTION_SOCKET,
    OPTION_USER,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_END,
} OptionId;

typedef uint64_t OptionSet;
#define WITH(option) (UINT64_C(1) << OPTION_##option)
#define GLOBAL_OPTIONS                                                                             \
    (WITH(SOCKET) | WITH(USER) | WITH(JSON) | WITH(QUIET) | WITH(HELP) | WITH(VERSION))

typedef struct Option {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
    const char *aliases; /* other names, with spaces between */
    const char *choices; /* the only values that it takes, likewise */
    char letter;
} Option;

extern const Option options[OPTION_END];

static inline int option_set_has(OptionSet set, OptionId option) {
    return (int)(set >> option & 1);
}
