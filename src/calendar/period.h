/* A stretch of time in which a zone has one offset from UTC. */
#pragma once

#include "base/micros.h"

/* No offset is this large, in either direction. */
#define ZONE_OFFSET_LIMIT (26 * HOUR)

/* The instants in [start, end). The first period starts at INT64_MIN, the last ends at NEVER. */
typedef struct ZonePeriod {
    Micros start;
    Micros end;
    Micros offset;          /* local time minus UTC; whole seconds */
    Micros previous_offset; /* the first period's is its own */
} ZonePeriod;
