/* The caller's zone, and times written for people. */
#pragma once

#include "calendar/zone.h"
#include "tqctl/output/clock.h"

/* Returned by value, so that `time_text(...).text` can be an argument. */
typedef struct Phrase {
    char text[64];
} Phrase;

/* The zone of that name; for NULL the caller's, which is $TZ or else the host's. */
const Zone *caller_zone(const char *name);
bool zone_exists(const char *name);
/* The database's name for the zone in $TZ, or NULL if the caller uses the host's zone. */
const char *caller_zone_name(void);

Phrase time_text(Micros time);                         /* Sat 2027-03-27 02:30:00 */
Phrase zoned_time_text(Micros time, const Zone *zone); /* Sat 2027-03-27 02:30:00 +01:00 */
Phrase precise_time_text(Micros time);                 /* 2027-03-27 02:30:00.250 */
Phrase duration_text(Micros length);                   /* exact: 1h 30min 250ms */
Phrase rough_duration_text(Micros length);             /* 1h 30min, 2.5s, 41us */
Phrase relative_text(Micros time, Micros now);         /* in 1h 30min, 5s ago */
