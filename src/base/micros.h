/* The one unit of time: microseconds, as a length or as a point on some clock. */
#pragma once

#include <stdint.h>

typedef int64_t Micros;

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define NEVER INT64_MAX
