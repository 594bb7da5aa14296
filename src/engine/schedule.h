/* Making timers: one or a batch, accepted or refused whole. */
#pragma once

#include "engine/client.h"
#include "engine/image.h"

#define LARGEST_BATCH 1024

/* Each durable timer is stored with its own copy of the payload. */
#define LARGEST_DURABLE_BATCH_DATA ((size_t)8 << 20)

typedef struct ScheduleOrder {
    TimerImage image; /* what the timers have in common; the engine fills in the rest */
    size_t count;
    const Span *names;   /* one each; an empty one for no name */
    const Moment *times; /* one each, before jitter; NEVER for a calendar's own first */
    bool keep;
    bool exact;   /* the image is complete, with its time and jitter: `times` is not used */
    bool dry_run; /* only checks the order itself */
} ScheduleOrder;

typedef struct ScheduleResult {
    TimerId ids[LARGEST_BATCH];
    bool kept[LARGEST_BATCH];
    Micros due;    /* of the last one */
    bool replaced; /* likewise */
} ScheduleResult;

Outcome engine_schedule(Client *client, ScheduleOrder *order, ScheduleResult *result,
                        Refusal *refusal);
