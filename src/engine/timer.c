#include "engine/timer.h"

#include <assert.h>
#include <stdlib.h>

#define LARGEST_INLINE_DATA 600

struct Payload {
    size_t references;
    char bytes[];
};

typedef uint32_t DataLength;

static_assert(sizeof(Timer) == 24, "a timer's header is three words");
static_assert(sizeof(Timer) + sizeof(TimerExtra) + LONGEST_TEXT + sizeof(DataLength) +
                      LARGEST_INLINE_DATA <=
                  SLAB_LARGEST_CELL,
              "every timer fits a cell");

static size_t cell_size(bool has_extra, size_t name_length, size_t data_length) {
    size_t size = sizeof(Timer) + (has_extra ? sizeof(TimerExtra) : 0) + name_length;
    if (data_length)
        size +=
            sizeof(DataLength) + (data_length > LARGEST_INLINE_DATA ? sizeof(void *) : data_length);
    return size;
}

/* What follows the name is not aligned, so it is copied in and out. */
static const char *data_field(const Timer *timer) {
    return timer_name(timer).bytes + timer->name_length;
}

static size_t data_length(const Timer *timer) {
    DataLength length = 0;
    if (timer->has_data)
        memcpy(&length, data_field(timer), sizeof length);
    return length;
}

Payload *timer_payload(const Timer *timer) {
    void *payload = NULL;
    if (data_length(timer) > LARGEST_INLINE_DATA)
        memcpy(&payload, data_field(timer) + sizeof(DataLength), sizeof payload);
    return payload;
}

Span timer_data(const Timer *timer) {
    if (!timer->has_data)
        return SPAN("");
    const Payload *payload = timer_payload(timer);
    return (Span){payload ? payload->bytes : data_field(timer) + sizeof(DataLength),
                  data_length(timer)};
}

static bool write_data(char *field, Span data, Payload *payload) {
    DataLength length = (DataLength)data.length;
    field = mempcpy(field, &length, sizeof length);
    if (length <= LARGEST_INLINE_DATA) {
        memcpy(field, data.bytes, length);
        return true;
    }
    if (!payload) {
        payload = malloc(sizeof *payload + length);
        if (!payload)
            return false;
        payload->references = 0;
        memcpy(payload->bytes, data.bytes, length);
    }
    payload->references++;
    memcpy(field, &payload, sizeof(void *));
    return true;
}

Timer *timer_new(const TimerSpec *spec, Payload *shared) {
    bool has_extra = spec_has_extra(spec);
    Timer *timer = slab_alloc(cell_size(has_extra, spec->name.length, spec->data.length));
    if (!timer)
        return NULL;
    *timer = (Timer){
        .entry.deadline = spec->plan.next.at,
        .clock = spec->plan.next.clock,
        .id = spec->id,
        .durable = spec->durable,
        .has_extra = has_extra,
        .has_data = spec->data.length > 0,
        .name_length = spec->name.length,
    };
    char *name = (char *)timer_name(timer).bytes;
    if (spec->name.length)
        memcpy(name, spec->name.bytes, spec->name.length);
    if (timer->has_data && !write_data(name + spec->name.length, spec->data, shared)) {
        slab_free(timer);
        return NULL;
    }
    if (has_extra)
        *timer_extra(timer) = (TimerExtra){spec->plan, spec->creator};
    if (spec->plan.options.cron)
        spec->plan.options.cron->references++;
    return timer;
}

void timer_free(Timer *timer) {
    Payload *payload = timer_payload(timer);
    if (payload && --payload->references == 0)
        free(payload);
    if (timer->has_extra)
        cron_schedule_release(timer_plan(timer)->options.cron);
    slab_free(timer);
}

size_t timer_size(const Timer *timer) {
    size_t length = data_length(timer);
    size_t size = slab_cell_size(cell_size(timer->has_extra, timer->name_length, length));
    if (length > LARGEST_INLINE_DATA)
        size += sizeof(Payload) + length;
    const CronSchedule *cron = timer->has_extra ? timer_plan(timer)->options.cron : NULL;
    return cron ? size + sizeof *cron + cron->length : size;
}
