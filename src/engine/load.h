/* Rebuilds the engine's state from change records, whatever the quotas are. */
#pragma once

#include "engine/record.h"

/* Takes the store's records: the meta record first, then the timers. */
bool load_stored(Engine *engine, const Change *change, Problem *problem);

/* Makes a timer in `client`, or in the image's queue. It takes the place of any with the same id.
 */
Timer *load_timer(Engine *engine, Client *client, const TimerImage *image);

/* After the last record. Zones and the clock may have changed since they were written. */
void load_finish(Engine *engine);
