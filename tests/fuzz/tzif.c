/* Zone files and TZ rules: whatever is accepted gives periods that cover all time, in order. */
#include "calendar/tzif.h"

#include "calendar/tz_rule.h"
#include "fuzz/fuzz.h"

static void check_periods(const Offsets *offsets) {
    ZonePeriod period = offsets_period_at(offsets, INT64_MIN);
    EXPECT(period.start == INT64_MIN);
    while (period.end != NEVER) {
        ZonePeriod next = offsets_period_at(offsets, period.end);
        EXPECT(next.start == period.end && next.end > next.start);
        EXPECT(next.previous_offset == period.offset && next.offset != period.offset);
        EXPECT(llabs(next.offset) < ZONE_OFFSET_LIMIT && next.offset % SECOND == 0);
        period = next;
    }
}

void fuzz(Span input) {
    Offsets offsets = {0};
    int error = span_starts_with(input, SPAN("TZif")) ? tzif_parse(input, &offsets)
                                                      : tz_rule_append(input, INT64_MIN, &offsets);
    if (!error)
        check_periods(&offsets);
    offsets_clear(&offsets);
}
