#include "protocol/order.h"

Outcome op_schedule(const Call *call) {
    Span names[LARGEST_BATCH];
    Span payloads[LARGEST_BATCH];
    Moment times[LARGEST_BATCH];
    ScheduleOrder order;
    return order_read(call, &order, names, payloads, times) ? order_submit(call, &order) : REFUSED;
}
