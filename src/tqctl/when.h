/* Instants as people type them. */
#pragma once

#include "calendar/zone.h"

/*
 * Reads all that the protocol does, and also "now", "+15min", "in 2 hours", "@1798905600", and a
 * day ("today", "tomorrow", "friday"), a time of day ("14:30", "9am", "noon") or both. A weekday
 * or a time of day alone means the next one to come; a day alone means its midnight.
 */
bool when_parse(const char *text, const Zone *zone, Micros now, Micros *out, Problem *problem);
