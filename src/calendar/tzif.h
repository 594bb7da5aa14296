/* The files of the zone database: see tzfile(5). Only offsets are read; leap seconds are not. */
#pragma once

#include "calendar/offsets.h"

/* Fills an empty table, which the caller clears in any case. Returns 0, ENOMEM or EINVAL. */
int tzif_parse(Span file, Offsets *offsets);

/* The same for the file at `path`. Also returns the errno of a failure to read it. */
int tzif_read(const char *path, Offsets *offsets);
