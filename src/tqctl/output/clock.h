/* This machine's clocks. */
#pragma once

#include "base/micros.h"

Micros clock_wall(void);
Micros clock_elapsed(void);
/* The poll(2) timeout that lasts until a time of clock_elapsed(), which may be NEVER. */
int clock_timeout_until(Micros deadline);
