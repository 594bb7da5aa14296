#include "protocol/ops.h"

#define DEFAULT_COUNT 5
#define LARGEST_COUNT 1000
#define OCCURRENCE_WORK 5

static void write_times(Buffer *out, const Calendar *calendar, const Micros *times, int64_t count) {
    PUT_RAW(out, "times_us", SPAN("["));
    for (int64_t i = 0; i < count; i++)
        output_integer_item(out, times[i]);
    buffer_append(out, SPAN("],\"offsets_us\":["));
    for (int64_t i = 0; i < count; i++)
        output_integer_item(out, zone_offset_at(calendar->zone, times[i]));
    buffer_append(out, SPAN("],\"moved\":["));
    for (int64_t i = 0; i < count; i++)
        if (cron_was_moved(&calendar->cron, calendar->zone, times[i]))
            output_integer_item(out, i);
    buffer_append(out, SPAN("]"));
}

Outcome op_preview(const Call *call) {
    Request *request = call->request;
    const Zone *zone;
    Calendar calendar;
    int64_t wanted = DEFAULT_COUNT;
    Micros time = engine_now(call->engine)->on[WALL];
    if (!require_one_of(request, FIELDS(F_CRON)) ||
        !read_zone(request, call->engine, call->client, &zone) ||
        !read_calendar(request, zone, false, &calendar) ||
        !read_integer(request, F_COUNT, 1, LARGEST_COUNT, &wanted) ||
        !read_instant(request, F_FROM, calendar.zone, &time))
        return REFUSED;
    Micros times[LARGEST_COUNT];
    int64_t count = 0;
    while (count < wanted && (time = cron_next(&calendar.cron, calendar.zone, time)) != NEVER)
        times[count++] = time;
    write_times(call->reply, &calendar, times, count);
    *call->work -= OCCURRENCE_WORK * (Work)count;
    return DONE;
}
