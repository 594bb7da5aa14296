/*
 * What the sections measured: rows of series of samples, one sample a run.
 *
 * A row compares its subject with the best of its baselines, by their medians. The rows live in
 * memory that is shared with the sections' processes, so they hold no pointers to the heap.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_RUNS 25
#define MAX_SERIES 12

typedef enum Unit {
    PER_SECOND, /* the only one of which more is better */
    SECONDS,
    BYTES,
    SHARE, /* of one core */
    EVENTS,
} Unit;

typedef enum Goal {
    NO_TARGET,
    TIMES_AT_LEAST, /* subject / baseline */
    TIMES_AT_MOST,
    AT_MOST, /* the subject itself */
} Goal;

typedef struct Target {
    Goal goal;
    double bound;
} Target;

typedef enum Role {
    SUBJECT,
    BASELINE,
    ASIDE,  /* shown, but no part of the target */
    DETAIL, /* another figure of the subject, so shown without a ratio */
} Role;

typedef struct Series {
    Role role;
    char name[64];
    size_t count;
    double samples[MAX_RUNS];
} Series;

typedef struct Row {
    const char *section;
    char label[128];
    Unit unit;
    Target target;
    size_t count;
    Series series[MAX_SERIES];
} Row;

typedef struct Results {
    const char *section; /* the one under way */
    size_t count;
    Row rows[256];
} Results;

extern Results *results;

void results_create(void);

/* The row of the current section with that label, which is added if it is new. */
Row *row_for(Unit unit, Target target, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void record(Row *row, Role role, const char *name, double value);

double series_median(const Series *series);

/* The best series in that role, or NULL. */
const Series *row_best(const Row *row, Role role);

/* Such as "1.25M/s" or "38.1 µs". The text lasts for a few calls. */
const char *value_text(Unit unit, double value);
