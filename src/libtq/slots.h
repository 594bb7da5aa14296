/* The callbacks of the timers that are live. A TqTimerId pairs a slot with the number of timers
 * that the slot has held, so a stale id finds nothing. */
#pragma once

#include "libtq/tq.h"

typedef struct Slot {
    TqTimerCallback callback; /* NULL while the slot is free */
    void *userdata;
    uint32_t generation;
    uint32_t next_free; /* an index plus one, or 0 */
    bool repeats;
} Slot;

typedef struct Slots {
    Slot *slots;
    uint32_t used; /* slots that have ever held a timer */
    uint32_t capacity;
    uint32_t first_free; /* as next_free */
    uint32_t live;
} Slots;

/* Returns 0 if memory is short. */
TqTimerId tq_slots_add(Slots *slots, TqTimerCallback callback, void *userdata, bool repeats);
const Slot *tq_slots_find(const Slots *slots, TqTimerId timer);
/* False if the timer was not live. */
bool tq_slots_remove(Slots *slots, TqTimerId timer);
void tq_slots_clear(Slots *slots);
