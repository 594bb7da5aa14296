#include "calendar/offsets.h"

#include <errno.h>
#include <stdlib.h>

#include "calendar/text.h"

static bool make_room(Offsets *offsets) {
    if (offsets->count < offsets->capacity)
        return true;
    size_t capacity = offsets->capacity ? 2 * offsets->capacity : 16;
    OffsetChange *changes = reallocarray(offsets->changes, capacity, sizeof *changes);
    if (!changes)
        return false;
    offsets->changes = changes;
    offsets->capacity = capacity;
    return true;
}

int offsets_append(Offsets *offsets, Micros time, Micros offset) {
    if (offset <= -ZONE_OFFSET_LIMIT || offset >= ZONE_OFFSET_LIMIT)
        return EINVAL;
    if (offsets->count && time < offsets->changes[offsets->count - 1].time)
        return EINVAL;
    if (offsets->count && time == offsets->changes[offsets->count - 1].time)
        offsets->count--;
    if (offsets->count && offset == offsets->changes[offsets->count - 1].offset)
        return 0;
    if (!make_room(offsets))
        return ENOMEM;
    offsets->changes[offsets->count] = (OffsetChange){offsets->count ? time : INT64_MIN, offset};
    offsets->count++;
    return 0;
}

void offsets_clear(Offsets *offsets) {
    free(offsets->changes);
    free(offsets->abbreviations);
    *offsets = (Offsets){0};
}

ZonePeriod offsets_period_at(const Offsets *offsets, Micros utc) {
    if (offsets->count == 0)
        return (ZonePeriod){.start = INT64_MIN, .end = NEVER};
    const OffsetChange *change = offsets->changes;
    for (size_t left = offsets->count; left > 1; left -= left / 2)
        change += change[left / 2].time <= utc ? left / 2 : 0;
    return (ZonePeriod){
        .start = change->time,
        .end = change + 1 < offsets->changes + offsets->count ? change[1].time : NEVER,
        .offset = change->offset,
        .previous_offset = change > offsets->changes ? change[-1].offset : change->offset,
    };
}

int offsets_abbreviate(Offsets *offsets, Micros offset, Span text) {
    Abbreviation added = {.offset = offset};
    if (text.length == 0 || text.length >= sizeof added.text ||
        offsets_abbreviates(offsets, offset, text))
        return 0;
    Abbreviation *all =
        reallocarray(offsets->abbreviations, offsets->abbreviation_count + 1, sizeof *all);
    if (!all)
        return ENOMEM;
    memcpy(added.text, text.bytes, text.length);
    all[offsets->abbreviation_count++] = added;
    offsets->abbreviations = all;
    return 0;
}

bool offsets_abbreviates(const Offsets *offsets, Micros offset, Span text) {
    for (size_t i = 0; i < offsets->abbreviation_count; i++)
        if (offsets->abbreviations[i].offset == offset &&
            text_equal(text, span_of(offsets->abbreviations[i].text)))
            return true;
    return false;
}
