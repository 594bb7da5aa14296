/* The reply to "stats", for the three views of it: stats, stats --prometheus and top. */
#pragma once

#include <stdio.h>

#include "base/micros.h"
#include "tqctl/output/queues.h"
#include "tqctl/output/report.h"

#define LATENESS_BUCKETS 24

typedef struct Counter {
    const char *name;
    const char *meaning;
} Counter;

/* The last has no name. */
extern const Counter stats_counters[];

/* Bucket i counts lateness below 2^i microseconds that no earlier bucket does. The last has no
 * upper bound. */
void stats_read_buckets(const TqMessage *stats, long long buckets[LATENESS_BUCKETS]);

/* Each of these is part of a line. */
void stats_write_daemon(FILE *out, const TqMessage *stats);
void stats_write_memory(FILE *out, const TqMessage *stats);
void stats_write_percentiles(FILE *out, const TqMessage *stats);

void stats_print_prometheus(const Queues *queues);
