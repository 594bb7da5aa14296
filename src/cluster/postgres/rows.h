/* A batch of change records as its net effect on the tables: the array parameters of tqd.commit. */
#pragma once

#include "cluster/postgres/array.h"
#include "timer/timeline.h"

/* In the order of the parameters. */
typedef enum Column {
    DELETED,
    NEW_IDS,
    NEW_OWNERS,
    NEW_PLACES,
    NEW_STATUSES,
    NEW_PROGRESSES,
    NEW_DEFINITIONS,
    MOVED_IDS,
    MOVED_STATUSES,
    MOVED_PROGRESSES,
    SUBMISSIONS_DONE,
    SUBMISSIONS_REFUSED,
    SUBMISSION_ERRORS,
    COLUMN_COUNT,
} Column;

typedef struct Rows {
    Array columns[COLUMN_COUNT];
    Buffer changes;      /* those of the batch, for sorting */
    uint64_t highest_id; /* that the table has ever had: a put above it has no row to replace */
    bool has_timeline;
    Timeline timeline; /* from the latest meta record */
} Rows;

/* False if memory is short, or the batch is malformed. */
bool rows_fill(Rows *rows, Span batch);

void rows_clear(Rows *rows);
