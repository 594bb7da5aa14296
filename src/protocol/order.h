/* From the fields of schedule, restore and `then` to an order for the engine, and to its reply. */
#pragma once

#include "protocol/ops.h"

/* The fields that schedule and restore share, and the timer's options: as list writes them if the
 * order is `exact`. `*zone` is that of local times. */
bool order_read_common(const Call *call, ScheduleOrder *order, const Zone **zone);

/* A whole schedule request. The arrays have room for all of its timers. */
bool order_read(const Call *call, ScheduleOrder *order, Span *names, Span *payloads, Moment *times);

/* Has the engine carry it out, and writes the reply. */
Outcome order_submit(const Call *call, ScheduleOrder *order);

void order_write_ids(Buffer *out, const ScheduleResult *result);
