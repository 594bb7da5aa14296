/*
 * New timers, in two steps. Staging does all that can fail, and can be undone: it installs them
 * beside those whose names they take. Committing retires the old ones and records the changes.
 */
#pragma once

#include "engine/core/lifecycle.h"
#include "engine/requests.h"

typedef struct Placement {
    Name name;
    Scope *scope;
    const ScheduleOrder *order;
    Timer *timer; /* NULL if an existing one was kept */
    Timer *displaced;
    bool redeclares; /* see timer_redeclare */
} Placement;

typedef struct Staging {
    Transaction *transaction;
    Refusal *refusal;
    ScheduleResult *result; /* its `count` is that of the placements too */
    TimerId first_id;
    size_t record_bytes;
    bool is_durable; /* the reply will wait for the disk */
    Work catching_up;
    Placement placements[LARGEST_BATCH];
} Staging;

/* Stages the orders for the transaction's client, and reserves for their records and `more_bytes`.
 * Unless that is DONE, nothing is staged. */
Outcome staging_begin(Staging *staging, ScheduleOrder *orders, size_t count, size_t more_bytes);
void staging_commit(Staging *staging);
