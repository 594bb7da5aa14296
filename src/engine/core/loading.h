/* Makes timers, settings and runs from their records, whatever the quotas are. */
#pragma once

#include "engine/core/connection.h"
#include "record/change.h"

/* A timer's image, with the calendar that it points at. */
typedef struct StoredTimer {
    TimerImage image;
    Calendar calendar;
} StoredTimer;

bool load_image(Engine *engine, const Change *change, StoredTimer *stored, Problem *problem);

/* Makes it in `client`, or in the image's queue, in place of any with the same id. NULL when out of
 * memory. */
Timer *load_timer(Engine *engine, Client *client, const TimerImage *image);

/* Takes a CHANGE_PUT of any type. `client` is for a timer without a queue, or NULL. */
bool load_object(Engine *engine, Client *client, const Change *change, bool is_durable,
                 Problem *problem);
