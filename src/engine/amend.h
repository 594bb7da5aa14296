/* Cancelling and rescheduling: a list of timers at once, or all that match a filter in slices. */
#pragma once

#include "engine/client.h"
#include "engine/filter.h"

typedef struct Amendment {
    QueueAddress queue; /* without a name for the client's own timers */
    size_t count;
    const TimerId *ids; /* `count` of these, or of `names`, or neither: then the filter applies */
    const Span *names;
    Filter filter;
    const Moment *times; /* NULL to cancel; else one for each listed timer, or one for the filter */
} Amendment;

/* All zeros at first, and kept by the caller while the amendment is UNFINISHED. */
typedef struct AmendmentProgress {
    uint64_t changed;
    uint64_t in_flight;
    uint64_t position; /* an index into the list, or a walk's cursor */
    TimerId horizon;   /* timers made after the walk began are left alone */
    bool reports_durable;
} AmendmentProgress;

/* Never REFUSED: when the disk or memory is short, it waits. */
Outcome engine_amend(Client *client, const Amendment *amendment, AmendmentProgress *progress,
                     Work *work);
