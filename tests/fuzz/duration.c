/* Durations: numbers agree with strtold, and spacing and signs change nothing else. */
#include <inttypes.h>

#include "calendar/duration.h"
#include "fuzz/fuzz.h"

static void check_number(Span input) {
    Micros duration, as_string;
    Problem problem = {0};
    if (!duration_parse_seconds(input, &duration, &problem)) {
        expect_explained(&problem);
        return;
    }
    long double rounded_by = duration - strtold(padded(input).bytes, NULL) * SECOND;
    EXPECT(rounded_by > -0.01L && rounded_by < 1.01L);
    EXPECT(duration_parse(input, &as_string, &problem) && as_string == duration);
}

static void check_string(Span input) {
    Micros duration = NEVER, again = NEVER;
    Problem problem = {0};
    bool accepted = duration_parse(input, &duration, &problem);
    EXPECT(duration_parse(padded(input), &again, &problem) == accepted && again == duration);
    if (!accepted) {
        EXPECT(duration == NEVER);
        expect_explained(&problem);
        return;
    }
    EXPECT(duration >= -DURATION_LIMIT && duration <= DURATION_LIMIT);
    EXPECT(duration >= 0 || memchr(input.bytes, '-', input.length));

    char text[64];
    Micros size = llabs(duration);
    snprintf(text, sizeof text, "%c%" PRId64 "h %" PRId64 "us", duration < 0 ? '-' : '+',
             size / HOUR, size % HOUR);
    EXPECT(duration_parse(span_of(text), &again, &problem) && again == duration);
}

void fuzz(Span input) {
    check_number(input);
    check_string(input);
}
