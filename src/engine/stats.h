#pragma once

#include <stddef.h>

#include "base/micros.h"

typedef enum Counter {
    COUNT_REQUESTS,
    COUNT_REFUSED,
    COUNT_SCHEDULED,
    COUNT_RESCHEDULED,
    COUNT_CANCELLED,
    COUNT_EXPIRED,
    COUNT_MISSED,
    COUNT_SKIPPED,
    COUNT_ACKED,
    COUNT_RETRIED,
    COUNT_FAILED,
    COUNTER_COUNT,
} Counter;

/* Each power of two is cut into eight bins, so a percentile is at most an eighth too high. */
#define LATENESS_BINS (8 * 61)

typedef struct Lateness {
    uint64_t bins[LATENESS_BINS];
    uint64_t count;
    uint64_t sum;
    Micros max;
} Lateness;

void lateness_record(Lateness *lateness, Micros late);
Micros lateness_percentile(const Lateness *lateness, unsigned per_mille);

/* How many were less than 2^bits µs late. */
uint64_t lateness_count_below(const Lateness *lateness, unsigned bits);
