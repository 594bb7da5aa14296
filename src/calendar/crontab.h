/*
 * The five time fields of a crontab line, as Debian's cron and cronie read them.
 *
 * They differ from cron.h in a few items, which are rewritten: a step may be larger than its field,
 * a range that runs backwards matches nothing, and "a~b" is one value drawn from a range.
 */
#pragma once

#include <stdint.h>

#include "base/problem.h"
#include "base/span.h"

typedef struct CrontabSchedule {
    char text[256];   /* the same times, in words that cron_admit() takes */
    bool never_fires; /* then `text` is of no use */
    Problem warning;  /* empty, unless the line is unlikely to do what its author meant */
} CrontabSchedule;

/* Also takes a macro such as "@daily". The same `seed` draws the same values. */
bool crontab_schedule_read(Span fields, uint64_t seed, CrontabSchedule *out, Problem *problem);
