/* The files of the zone database: see tzfile(5). Leap seconds are not read. */
#pragma once

#include "calendar/offsets.h"

/* Fills an empty table, which the caller clears in any case. Returns 0, ENOMEM or EINVAL. */
int tzif_parse(Span file, Offsets *offsets);
