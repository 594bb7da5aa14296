/* Schedules: near a change of offset, the search, the count and the bisection tell one story. */
#include "calendar/cron.h"
#include "calendar/instant.h"
#include "fuzz/fuzz.h"

#define STEPS 6

static const char *const ZONES[] = {"UTC",          "America/New_York", "Australia/Lord_Howe",
                                    "Pacific/Apia", "America/Santiago", "Africa/Monrovia",
                                    "Europe/Dublin"};

static const Zone *choose_zone(uint64_t choice) {
    static Zones *zones;
    Problem problem;
    zones = zones ? zones : zones_new();
    const Zone *zone =
        zones_find(zones, span_of(ZONES[choice % (sizeof ZONES / sizeof *ZONES)]), &problem);
    EXPECT(zone);
    return zone;
}

static Micros choose_start(const Zone *zone, uint64_t choice) {
    Micros anywhere = (Micros)(choice % INSTANT_LIMIT);
    Micros change = zone_period_at(zone, anywhere).end;
    return change == NEVER ? anywhere : change + HOUR - anywhere % (choice & 1 ? 2 * HOUR : DAY);
}

static bool shows_a_match(const Cron *cron, const Zone *zone, Micros time) {
    Civil civil = civil_from_local(zone_to_local(zone, time));
    uint64_t weekdays =
        cron->weekdays >> civil_weekday(civil_day_number(civil.year, civil.month, civil.day));
    int days_left = civil_month_length(civil.year, civil.month) - civil.day;
    bool by_date = (cron->days >> civil.day & 1) || (days_left == 0 && (cron->days & 1));
    bool by_weekday = (weekdays >> (civil.day - 1) / 7 * 7 & 1) ||
                      (days_left < 7 && (weekdays >> 7 * CRON_LAST_WEEK & 1));
    return (cron->either_day ? by_date || by_weekday : by_date && by_weekday) &&
           (cron->months >> civil.month & cron->hours >> civil.hour &
            cron->minutes >> civil.minute & cron->seconds >> civil.second & 1);
}

static void check_occurrences(const Cron *cron, const Zone *zone, Micros start) {
    Micros previous = start;
    for (unsigned step = 0, missed; step < STEPS; step++) {
        Micros next = cron_next(cron, zone, previous);
        if (next == NEVER)
            return;
        EXPECT(next > previous && next < INSTANT_LIMIT && next % SECOND == 0);
        EXPECT(shows_a_match(cron, zone, next) != cron_was_moved(cron, zone, next));
        EXPECT(cron_next(cron, zone, previous + (next - previous) / 2) == next);
        EXPECT(cron_latest(cron, zone, start, next - 1, &missed) == previous && missed == step);
        EXPECT(cron_latest(cron, zone, start, next, &missed) == next && missed == step + 1);
        previous = next;
    }
}

void fuzz(Span input) {
    Cron cron, again;
    Problem problem = {0};
    bool accepted = cron_parse(input, &cron, &problem);
    EXPECT(cron_parse(padded(input), &again, &problem) == accepted);
    if (!accepted) {
        expect_explained(&problem);
        return;
    }
    EXPECT(cron_next(&cron, choose_zone(0), 0) != NEVER);
    uint64_t choice = number_from(input);
    const Zone *zone = choose_zone(choice);
    check_occurrences(&cron, zone, choose_start(zone, choice));
}
