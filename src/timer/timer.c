#include "timer/timer.h"

#include <assert.h>

#define LARGEST_INLINE_DATA 550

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
static char *data_field(const Timer *timer) {
    return (char *)timer_name(timer).bytes + timer->name_length;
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

static Payload *payload_hold(Budget *budget, Span data, Payload *shared) {
    size_t size = sizeof(Payload) + data.length;
    if (shared) {
        shared->references++;
        budget_charge(budget, budget_cost(size));
        return shared;
    }
    Payload *payload = budget_alloc(budget, size);
    if (payload) {
        payload->references = 1;
        memcpy(payload->bytes, data.bytes, data.length);
    }
    return payload;
}

static void payload_release(Budget *budget, Payload *payload, size_t length) {
    if (--payload->references)
        budget_refund(budget, budget_cost(sizeof *payload + length));
    else
        budget_free(budget, payload, sizeof *payload + length);
}

static bool write_data(Budget *budget, char *field, Span data, Payload *shared) {
    DataLength length = (DataLength)data.length;
    field = mempcpy(field, &length, sizeof length);
    if (length <= LARGEST_INLINE_DATA) {
        memcpy(field, data.bytes, length);
        return true;
    }
    void *payload = payload_hold(budget, data, shared);
    memcpy(field, &payload, sizeof payload);
    return payload != NULL;
}

static size_t calendar_size(const Calendar *calendar) {
    return sizeof *calendar + calendar->text.length;
}

static const Calendar *calendar_copy(Budget *budget, const Calendar *calendar) {
    Calendar *copy = budget_alloc(budget, calendar_size(calendar));
    if (copy) {
        *copy = *calendar;
        copy->text.bytes = memcpy(copy + 1, calendar->text.bytes, calendar->text.length);
    }
    return copy;
}

static bool write_extra(Budget *budget, TimerExtra *extra, const Plan *plan) {
    *extra = (TimerExtra){.plan = *plan};
    return !plan->calendar || (extra->plan.calendar = calendar_copy(budget, plan->calendar));
}

Timer *timer_new(Budget *budget, const TimerSpec *spec, bool needs_attachments, Payload *shared) {
    bool has_extra = needs_attachments || !plan_is_plain(&spec->plan);
    Timer *timer = budget_alloc(budget, cell_size(has_extra, spec->name.length, spec->data.length));
    if (!timer)
        return NULL;
    *timer = (Timer){
        .entry.deadline = NEVER,
        .id = spec->id,
        .durable = spec->durable,
        .has_extra = has_extra,
        .has_data = spec->data.length > 0,
        .name_length = spec->name.length,
    };
    if (spec->name.length)
        memcpy((char *)timer_name(timer).bytes, spec->name.bytes, spec->name.length);
    bool is_whole = !timer->has_data || write_data(budget, data_field(timer), spec->data, shared);
    if (has_extra)
        is_whole &= write_extra(budget, timer_extra(timer), &spec->plan);
    if (is_whole)
        return timer;
    timer_free(budget, timer);
    return NULL;
}

void timer_free(Budget *budget, Timer *timer) {
    assert(!timer_is_armed(timer));
    size_t length = data_length(timer);
    Payload *payload = timer_payload(timer);
    const Calendar *calendar = timer_calendar(timer);
    if (payload)
        payload_release(budget, payload, length);
    if (calendar)
        budget_free(budget, (void *)calendar, calendar_size(calendar));
    budget_free(budget, timer, cell_size(timer->has_extra, timer->name_length, length));
}

size_t timer_cost(const Timer *timer) {
    size_t length = data_length(timer);
    const Calendar *calendar = timer_calendar(timer);
    return budget_cost(cell_size(timer->has_extra, timer->name_length, length)) +
           (length > LARGEST_INLINE_DATA ? budget_cost(sizeof(Payload) + length) : 0) +
           (calendar ? budget_cost(calendar_size(calendar)) : 0);
}
