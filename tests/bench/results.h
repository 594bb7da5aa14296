/*
 * What the sections measured: rows of series of samples, one sample a run.
 *
 * A row compares its subject with the best of its baselines, by their medians. The rows live in
 * memory that is shared with the sections' processes, or in a file, so they hold no pointers.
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
    TIMES,
} Unit;

typedef enum Goal {
    NO_TARGET,
    TIMES_AT_LEAST, /* subject / baseline */
    TIMES_AT_MOST,
    FLOOR_TIMES_AT_MOST, /* subject / floor */
    AT_MOST,             /* the subject itself */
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
    FLOOR,  /* what no server could beat */
} Role;

typedef struct Series {
    Role role;
    char name[64];
    size_t count;
    double samples[MAX_RUNS];
} Series;

typedef struct Row {
    char section[32];
    char label[256];
    Unit unit;
    Target target;
    size_t count;
    Series series[MAX_SERIES];
} Row;

typedef struct Results {
    char setting[1024]; /* the machine, the versions and the size */
    char section[32];   /* the one under way */
    size_t count;
    Row rows[512];
} Results;

extern Results *results;

/* With a `path`, they are kept in that file, and start as it holds them. */
void results_open(const char *path);

/* Makes that section the current one, and forgets the rows that it had. */
void results_begin(const char *section);

/* The section's row after `row`, or its first if that is NULL. NULL after the last. */
const Row *next_row(const char *section, const Row *row);

/* The row of the current section with that label, which is added if it is new. */
Row *row_for(Unit unit, Target target, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void record(Row *row, Role role, const char *name, double value);

/* A line to show under the current section's table. It is kept as a row without series. */
#define record_note(...) ((void)row_for(EVENTS, (Target){0}, __VA_ARGS__))

double series_median(const Series *series);

/* The better of two series, either of which may be NULL. The first wins a tie. */
const Series *row_better(const Row *row, const Series *first, const Series *second);

/* The best series in that role, or NULL. */
const Series *row_best(const Row *row, Role role);

/* Such as "1.25M/s" or "38.1 µs". The text lasts for a few calls. */
const char *value_text(Unit unit, double value);
