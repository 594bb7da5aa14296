/* Rules in the notation of the TZ variable, such as "CET-1CEST,M3.5.0,M10.5.0/3": see tzset(3). */
#pragma once

#include "calendar/offsets.h"

/*
 * Appends the changes that the rule makes after the instant `after`. An empty table also gets its
 * first offset. Returns 0, ENOMEM, or EINVAL if `text` is not a rule.
 */
int tz_rule_append(Span text, Micros after, Offsets *offsets);
