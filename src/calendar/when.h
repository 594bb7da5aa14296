/* Instants as people type them, which may depend on the present. */
#pragma once

#include "calendar/zone.h"

typedef bool WhenParser(const char *typed, const Zone *zone, Micros now, Micros *out,
                        Problem *problem);

/*
 * Reads all that instant_parse() does, and the forms of at(1): "14:30", "1430", "tomorrow at 9am",
 * "10am Jul 31", "next monday", "now + 5 minutes", "4pm + 3 days"; also "+15min", "in 2 hours" and
 * "5s ago". What leaves the day or the year open means the next such time to come. A day alone
 * means its start.
 */
WhenParser when_parse;

/* The same, but what is open means the latest such time, "12h" means that long ago, and a time to
 * come is refused. */
WhenParser when_parse_past;
