/* The numbers that stand in stored records. None may change its meaning. */
#pragma once

/* A field is a varint tag and a value: a length and bytes if the tag is odd, else a zigzag varint.
 */
#define TAG_IS_TEXT(tag) ((tag) % 2 == 1)

/* A timer's options and a queue's settings, by their row in their table. */
#define FIRST_ROW_TAG 16
#define ROW_TAG(row) (FIRST_ROW_TAG + 2 * (row))

typedef enum DefinitionTag {
    TAG_CRON = 1,
    TAG_CREATOR = 2,
    TAG_ZONE = 3,
} DefinitionTag;

typedef enum ProgressTag {
    TAG_REASON = 1,
    TAG_UNTIL = 2,
    TAG_REMAINING = 4,
    TAG_MISSED = 6,
    TAG_OCCURRENCE = 8,
    TAG_FAILING = 10,
    TAG_STATE = 12, /* there exactly if an expiry is owed, which the following describe */
    TAG_DUE = 14,
    TAG_OWED_MISSED = 16,
    TAG_ATTEMPTS = 18,
    TAG_WAIT = 20,
    TAG_FORMER_ID = 22,
    TAG_START_DELAY = 24, /* from the deadline to the start of the lease */
} ProgressTag;

typedef enum ProgressFlag {
    NEXT_ON_WALL = 1,
    FORMAT_1_REPEATS = 2, /* format 1 had no tags: these two say which blocks follow */
    MOVED = 4,
    FORMAT_1_OWED = 8,
    WAIT_ON_WALL = 16,
    WAS_OFFERED = 32,
    REPLACED = 64,
    NEXT_CARRIED = 128,
    WAIT_CARRIED = 256,
    MERGEABLE = 512,
    EXTRA = 1024,
    AGAIN = 2048,
    IS_DONE = 4096,
    HAS_EARLIER_RUNS = 8192,
    PROGRESS_FLAG_LIMIT = 16384,
} ProgressFlag;

/* With TAG_CREATOR. */
typedef enum RunTag {
    TAG_RUN_REASON = 1,
    TAG_TIMER_ID = 4,
    TAG_ENDED = 6,
    TAG_LENGTH = 8, /* from the start to the end */
    TAG_DELAY = 10, /* from the deadline to the start */
    TAG_ATTEMPT = 12,
    TAG_OUTCOME = 14,
    TAG_REPEATS = 16,
} RunTag;

typedef enum MetaTag {
    TAG_SHIFT = 2,
    TAG_FLOOR = 4,
    TAG_LATEST_SETBACK = 6,
    TAG_HIGHEST_SETBACK = 8,
    TAG_RELIVED_UNTIL = 10,
} MetaTag;
