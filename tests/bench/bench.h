/*
 * tqd-bench: what every part of it shares.
 *
 * A section starts the servers it needs, does one run of its work, checks that the work was done
 * and records what it measured. Each section has a process of its own, so a check that fails
 * simply ends that process, and the servers with it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "base/micros.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Settings {
    size_t timers;
    size_t runs;
    size_t run; /* the one under way, from 0 */
    bool only_tqd;
    const char *tqd;
    const char *redis;
    const char *earlier; /* another build of tqd, or NULL */
    bool publishes;
    const char *scratch; /* holds the servers' sockets and files */
} Settings;

extern Settings settings;

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails with errno's text if a call that does `what` returned a negative `result`. */
long must(long result, const char *what);

/* Fails unless the work that was done is the work that was asked for. */
void expect_count(const char *what, size_t found, size_t wanted);

/* Zeroed memory. */
void *allocate(size_t count, size_t size);

double seconds_now(void);                    /* monotonic */
struct timespec timespec_of(double seconds); /* at least 0 */
void sleep_for(double seconds);
Micros wall_now(void);

/* The sequence starts anew from a seed that depends only on `stream` and the run. */
void random_restart(unsigned stream);
uint32_t random_below(uint32_t bound);

/* Which of `count` entrants goes at `position` in this run: each run starts with the next one. */
size_t turn(size_t position, size_t count);

/* A part of --timers, for work that is too slow to do for all of them. At least 1. */
size_t timers_over(size_t divisor);

/* A count as people say it: 250, 10k, 1M. The text lasts for a few calls. */
const char *spoken(size_t count);

void sort_values(double *values, size_t count);
double quantile(const double *sorted, size_t count, double fraction);
