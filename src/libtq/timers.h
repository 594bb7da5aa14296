/* Timers with callbacks. Each is a connection timer that is named after its TqTimerId. So it can be
 * cancelled before its reply has come, it can travel in a batch, and its event leads straight to
 * its slot. Cancelling empties the slot at once; an event that finds no slot is dropped. */
#pragma once

#include "libtq/client.h"

/* The timer that an event belongs to, live or not; 0 if the event is not such a timer's. */
TqTimerId tq_timer_of_event(const TqMessage *event);
