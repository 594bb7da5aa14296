/* Instants: what is accepted agrees with glibc's calendar, and survives being written and read. */
#include "calendar/instant.h"

#include <time.h>

#include "calendar/text.h"
#include "calendar/when.h"
#include "fuzz/fuzz.h"

static void check_written_form(Micros instant, const Zone *zone) {
    char text[INSTANT_TEXT_SIZE];
    Problem problem;
    Micros again;
    instant_format(instant, 0, text);
    EXPECT(instant_parse(span_of(text), zone, &again, &problem) && again == instant);

    struct tm fields = {0};
    EXPECT(strptime(text, "%Y-%m-%dT%H:%M:%S", &fields));
    EXPECT(timegm(&fields) == floor_divide(instant, SECOND));

    if (instant < INSTANT_FIRST + DAY)
        return;
    instant_format(instant, zone_offset_at(zone, instant), text);
    EXPECT(instant_parse(span_of(text), zone, &again, &problem) && again == instant);
}

/* A time of day alone lies ahead, and not far. */
static void check_typed(Span input, const Zone *zone) {
    Micros now = (Micros)(number_from(input) % (INSTANT_LIMIT / 2)), instant = NEVER;
    Problem problem = {0};
    const char *text = padded(input).bytes;
    if (!when_parse(text, zone, now, &instant, &problem)) {
        EXPECT(instant == NEVER);
        expect_explained(&problem);
        return;
    }
    EXPECT(instant >= INSTANT_FIRST && instant < INSTANT_LIMIT);
    if (input.length == strlen("00:00") && input.bytes[2] == ':' && is_digit(input.bytes[0]))
        EXPECT(instant > now && instant < now + 2 * DAY);
}

void fuzz(Span input) {
    static Zones *zones;
    Problem problem = {0};
    zones = zones ? zones : zones_new();
    const Zone *zone = zones_find(zones, SPAN("Australia/Lord_Howe"), &problem);
    EXPECT(zone);

    check_typed(input, zone);
    Micros instant = NEVER, again = NEVER;
    bool accepted = instant_parse(input, zone, &instant, &problem);
    EXPECT(instant_parse(padded(input), zone, &again, &problem) == accepted && again == instant);
    if (!accepted) {
        EXPECT(instant == NEVER);
        expect_explained(&problem);
        return;
    }
    EXPECT(instant >= INSTANT_FIRST && instant < INSTANT_LIMIT);
    EXPECT(!instant_parse_seconds(input, &again, &problem) || again == instant);
    if (!instant_admit(input, instant, &problem))
        expect_explained(&problem);
    check_written_form(instant, zone);
}
