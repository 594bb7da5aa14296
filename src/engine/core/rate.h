/*
 * A limit of `rate` offers in any stretch of `per`, in fixed memory.
 *
 * Offers are counted in buckets at most per/32 wide, and a bucket leaves the window with its last
 * offer. So the limit is never passed, and a busy queue gets at least 32/33 of it.
 */
#pragma once

#include "record/image.h"

/* When the next offer may be made: `now`, or later. */
Micros rate_next_offer(RateWindow *window, const Settings *settings, Micros now);
void rate_note_offer(RateWindow *window, const Settings *settings, Micros now);
