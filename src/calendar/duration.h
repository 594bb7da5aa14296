/*
 * Lengths of time, as people write them.
 *
 * Numbers are exact decimals, never floating point, and results are rounded up to a microsecond.
 * A problem's text does not name the field that was read: the caller puts that in front.
 */
#pragma once

#include "base/micros.h"
#include "base/problem.h"
#include "base/span.h"

/* A thousand years. The sum of a few durations and an instant cannot overflow. */
#define DURATION_LIMIT (365250 * DAY)

/*
 * Reads "90", "250ms", "1h 30min", "2 days", "1:30:00", "1 day, 2:00:00", "PT15M" and the like. A
 * sign applies to all the parts that have units.
 */
bool duration_parse(Span text, Micros *out, Problem *problem);

/* Reads the text of a JSON number of seconds. */
bool duration_parse_seconds(Span json_number, Micros *out, Problem *problem);

/* Whether a word names a unit, be it one that is refused, such as "months". */
bool duration_is_unit(Span word);
