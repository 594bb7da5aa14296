/*
 * A zone's offsets from UTC, as a sorted table of the instants at which they change.
 *
 * Yearly rules are written out into the table when a zone is read, so that every later question is
 * one binary search. A zeroed table is UTC.
 */
#pragma once

#include "base/span.h"
#include "calendar/period.h"

/* The last year that rules are written out for: past every accepted instant, in any zone. */
#define OFFSETS_LAST_YEAR 2200

typedef struct OffsetChange {
    Micros time;
    Micros offset;
} OffsetChange;

/* Such as "CEST" for +02:00. */
typedef struct Abbreviation {
    char text[8];
    Micros offset;
} Abbreviation;

/* The first change is at INT64_MIN. Times rise, and neighbours differ in their offset. */
typedef struct Offsets {
    OffsetChange *changes;
    size_t count;
    size_t capacity;
    Abbreviation *abbreviations;
    size_t abbreviation_count;
} Offsets;

/*
 * Makes `offset` apply from `time` on; the first offset applies from the beginning. Returns 0,
 * ENOMEM, or EINVAL for an impossible offset or a time before the last change.
 */
int offsets_append(Offsets *offsets, Micros time, Micros offset);
void offsets_clear(Offsets *offsets);

ZonePeriod offsets_period_at(const Offsets *offsets, Micros utc);

/* Notes that `text` stands for `offset` at some time. Returns 0 or ENOMEM. */
int offsets_abbreviate(Offsets *offsets, Micros offset, Span text);
bool offsets_abbreviates(const Offsets *offsets, Micros offset, Span text);
