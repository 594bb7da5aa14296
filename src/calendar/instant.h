/*
 * Points in time, read into microseconds since the Unix epoch.
 *
 * A problem's text does not name the field that was read: the caller puts that in front.
 */
#pragma once

#include "calendar/civil.h"
#include "calendar/zone.h"

/* Accepted instants lie in [INSTANT_FIRST, INSTANT_LIMIT): from the year 0 to the end of 2199. */
#define INSTANT_FIRST (INT64_C(-62167219200) * SECOND)
#define INSTANT_LIMIT (INT64_C(7258118400) * SECOND)

/* The start of 2001. A smaller number is likelier a delay or a time of day than Unix seconds. */
#define INSTANT_FIRST_NUMBER (INT64_C(978307200) * SECOND)

#define INSTANT_TEXT_SIZE 64

/*
 * Reads a number of Unix seconds, or a date with its year and perhaps a time of day, in RFC 3339 or
 * any other form of forms.c. `zone` applies when the text has no offset and names no zone.
 */
bool instant_parse(Span text, const Zone *zone, Micros *out, Problem *problem);

/* Reads the text of a JSON number of Unix seconds, rounding up to a microsecond. */
bool instant_parse_seconds(Span json_number, Micros *out, Problem *problem);

/*
 * The further check of a deadline, which one of the two above has read from `text`. It refuses a
 * bare number below INSTANT_FIRST_NUMBER, other than 0.
 */
bool instant_admit(Span text, Micros instant, Problem *problem);

/* Passes on an instant that lies within the limits. */
bool instant_accept(Micros instant, Micros *out, Problem *problem);

/*
 * Writes RFC 3339 as a clock at `offset` shows it, such as "2027-03-28T03:00:00+02:00", with "Z"
 * for no offset and a fraction only if there is one. Returns `text`.
 */
char *instant_format(Micros utc, Micros offset, char text[INSTANT_TEXT_SIZE]);
