/* A timer as plain values: what is listed, stored and handed over, and what a timer is made from.
 */
#pragma once

#include "engine/queue.h"

typedef struct TimerImage {
    QueueAddress queue; /* without a name for a connection timer */
    TimerSpec spec;
    bool owes;
    Owed owed;
    Span reason;
} TimerImage;

/* A timer's state as clients know it. */
typedef enum TimerState {
    STATE_PENDING,
    STATE_READY,
    STATE_LEASED,
    STATE_FAILED,
    STATE_COUNT,
} TimerState;

/* The image borrows from the timer. */
void image_take(const Scope *scope, const Timer *timer, TimerImage *image);

TimerState timer_state(const Scope *scope, const Timer *timer);
