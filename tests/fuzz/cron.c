/* Schedules: near a change of offset, the search, the count and the bisection tell one story. */
#include "calendar/cron.h"
#include "calendar/crontab.h"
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

static bool has_date(CronDays days, Civil civil, int day) {
    int length = civil_month_length(civil.year, civil.month);
    return day >= 1 && day <= length &&
           (days.by_date >> day | days.before_last >> (length - day)) & 1;
}

/* A Friday or a Monday also stands for the weekend days that have no nearer workday in the month.
 */
static bool is_nearest_workday(CronDays days, Civil civil, int weekday) {
    int day = civil.day, length = civil_month_length(civil.year, civil.month);
    if (weekday == SATURDAY || weekday == SUNDAY)
        return false;
    return has_date(days, civil, day) ||
           (weekday == 5 && (has_date(days, civil, day + 1) ||
                             (day + 2 == length && has_date(days, civil, length)))) ||
           (weekday == 1 &&
            (has_date(days, civil, day - 1) || (day == 3 && has_date(days, civil, 1))));
}

static bool shows_a_match(const Cron *cron, const Zone *zone, Micros time) {
    Civil civil = civil_from_local(zone_to_local(zone, time));
    int weekday = civil_weekday(civil_day_number(civil.year, civil.month, civil.day));
    uint64_t weekdays = cron->weekdays >> weekday;
    int days_left = civil_month_length(civil.year, civil.month) - civil.day;
    bool by_date = has_date(cron->days, civil, civil.day) ||
                   is_nearest_workday(cron->workdays, civil, weekday);
    bool by_year =
        !cron->year_step || (civil.year >= cron->first_year && civil.year <= cron->last_year &&
                             (civil.year - cron->first_year) % cron->year_step == 0);
    bool by_weekday = (weekdays >> (civil.day - 1) / 7 * 7 & 1) ||
                      (days_left < 7 && (weekdays >> 7 * CRON_LAST_WEEK & 1));
    return by_year && (cron->either_day ? by_date || by_weekday : by_date && by_weekday) &&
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

/* What a crontab line is rewritten to is always admitted, and is not rewritten again. */
static void check_crontab(Span input) {
    CrontabSchedule schedule, again;
    Problem problem = {0};
    if (!crontab_schedule_read(input, number_from(input), &schedule, &problem)) {
        expect_explained(&problem);
    } else if (schedule.never_fires) {
        expect_explained(&schedule.warning);
    } else {
        Span text = span_of(schedule.text);
        Cron cron;
        EXPECT(cron_parse(text, &cron, &problem) && cron_admit(&cron, text, &problem));
        EXPECT(crontab_schedule_read(text, 0, &again, &problem));
        EXPECT(strcmp(again.text, schedule.text) == 0);
    }
}

void fuzz(Span input) {
    check_crontab(input);
    Cron cron, again;
    Problem problem = {0};
    bool accepted = cron_parse(input, &cron, &problem);
    EXPECT(cron_parse(padded(input), &again, &problem) == accepted);
    if (!accepted) {
        expect_explained(&problem);
        return;
    }
    EXPECT(cron_equal(&cron, &again));
    EXPECT(cron_next(&cron, choose_zone(0), -1) != NEVER);
    if (!cron_admit(&cron, input, &problem))
        expect_explained(&problem);
    uint64_t choice = number_from(input);
    const Zone *zone = choose_zone(choice);
    if (!cron_zone(input, false, &zone, &problem))
        expect_explained(&problem);
    check_occurrences(&cron, zone, choose_start(zone, choice));
}
