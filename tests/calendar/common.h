/* What the calendar's tests share. All of it lasts until the test ends. */
#pragma once

#include "calendar/cron.h"
#include "calendar/instant.h"
#include "support/files.h"
#include "support/suite.h"

#define DATABASE "/usr/share/zoneinfo"

/* Made anew at each call, from the environment as it is then. */
Zones *test_zones(void);
const Zone *zone_named(const char *name);

/* Reads RFC 3339, in UTC if it has no offset. */
Micros time_of(const char *text);

Cron cron_of(const char *text);

/* Writes RFC 3339 with the zone's offset, or "never". */
const char *text_of(Micros time, const Zone *zone);

/* Checks that the input was refused, in printable words that include `words`. */
void assert_refused(bool accepted, const Problem *problem, const char *input, const char *words);
