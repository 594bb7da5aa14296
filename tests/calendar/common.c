#include "calendar/common.h"

static void free_zones(void *zones) {
    zones_free(zones);
}

Zones *test_zones(void) {
    Zones *zones = zones_new();
    REQUIRE(zones, "out of memory");
    suite_defer(free_zones, zones);
    return zones;
}

const Zone *zone_named(const char *name) {
    Problem problem;
    const Zone *zone = zones_find(test_zones(), span_of(name), &problem);
    REQUIRE(zone, "%s", problem.text);
    return zone;
}

Micros time_of(const char *text) {
    /* A zone that was never read acts as UTC, whichever database the test has set up. */
    const Zone *utc = zones_find_or_keep(test_zones(), SPAN("None"));
    Micros time;
    Problem problem;
    REQUIRE(instant_parse(span_of(text), utc, &time, &problem), "%s", problem.text);
    return time;
}

Cron cron_of(const char *text) {
    Cron cron;
    Problem problem;
    REQUIRE(cron_parse(span_of(text), &cron, &problem), "%s: %s", text, problem.text);
    return cron;
}

const char *text_of(Micros time, const Zone *zone) {
    if (time == NEVER)
        return "never";
    return instant_format(time, zone_offset_at(zone, time), suite_alloc(INSTANT_TEXT_SIZE));
}

void assert_refused(bool accepted, const Problem *problem, const char *input, const char *words) {
    REQUIRE(!accepted, "\"%s\" was accepted", input);
    REQUIRE(strstr(problem->text, words), "\"%s\": no \"%s\" in: %s", input, words, problem->text);
    for (const char *c = problem->text; *c; c++)
        REQUIRE(*c >= ' ' && *c <= '~', "\"%s\": the message is not printable", input);
}
