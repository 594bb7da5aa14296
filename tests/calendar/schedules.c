#include <stdlib.h>

#include "calendar/common.h"
#include "calendar/cron.h"

/* The occurrences that follow `from`. A star marks one that was moved. */
static const struct {
    const char *schedule, *zone, *from, *times[3];
} SEQUENCES[] = {
    {"5/20 * * * *", "UTC", "2027-01-01T00:25", {"2027-01-01T00:45:00Z", "2027-01-01T01:05:00Z"}},
    {"*/30 1 2 * * *", "UTC", "2027-01-01T02:01:29.9", {"2027-01-01T02:01:30Z"}},
    {"0 0 L * *", "UTC", "2028-01-31", {"2028-02-29T00:00:00Z", "2028-03-31T00:00:00Z"}},
    {"0 0 * * 5L", "UTC", "2027-01-01", {"2027-01-29T00:00:00Z", "2027-02-26T00:00:00Z"}},
    {"0 0 ? * 5#2", "UTC", "2027-01-01", {"2027-01-08T00:00:00Z", "2027-02-12T00:00:00Z"}},
    {"0 0 * 2 1#5", "UTC", "2027-01-01", {"2044-02-29T00:00:00Z", "2072-02-29T00:00:00Z"}},
    {"0 0 29 2 *", "UTC", "2096-03-01", {"2104-02-29T00:00:00Z"}},
    {"0 0 13 * 5", "UTC", "2027-01-02", {"2027-01-08T00:00:00Z", "2027-01-13T00:00:00Z"}},
    {"0 0 */2 * 5", "UTC", "2027-01-02", {"2027-01-15T00:00:00Z"}},
    {"0 0 31 4 1", "UTC", "2027-01-01", {"2027-04-05T00:00:00Z"}},
    {"0 0 * * *", "UTC", "2199-12-30", {"2199-12-31T00:00:00Z", "never"}},
    {"@yearly", "Asia/Tokyo", "2199-06-01", {"2200-01-01T00:00:00+09:00", "never"}},
    /* An hour that is skipped, and one that is repeated. */
    {"0 2 * * *",
     "America/New_York",
     "2017-03-12",
     {"2017-03-12T03:00:00-04:00*", "2017-03-13T02:00:00-04:00"}},
    {"0 2,3 * * *",
     "America/New_York",
     "2017-03-12",
     {"2017-03-12T03:00:00-04:00", "2017-03-13T02:00:00-04:00"}},
    {"*/30 2 * * *", "America/New_York", "2017-03-12", {"2017-03-13T02:00:00-04:00"}},
    {"* 2 * 3 0#2", "America/New_York", "2017-01-01", {"never"}},
    {"* * * * *",
     "America/New_York",
     "2017-11-05T01:58-04:00",
     {"2017-11-05T01:59:00-04:00", "2017-11-05T01:00:00-05:00", "2017-11-05T01:01:00-05:00"}},
    {"30 1 * * *",
     "America/New_York",
     "2017-11-05",
     {"2017-11-05T01:30:00-04:00", "2017-11-06T01:30:00-05:00"}},
    {"30 1 * * *", "America/New_York", "2017-11-05T01:10-05:00", {"2017-11-06T01:30:00-05:00"}},
    {"* 30 1 * * *", "America/New_York", "2017-11-05T01:31-04:00", {"2017-11-06T01:30:00-05:00"}},
    /* Half an hour, a gap at midnight, a whole day, and a change that only a rule describes. */
    {"15 2 * * *", "Australia/Lord_Howe", "2021-10-02", {"2021-10-03T02:30:00+11:00*"}},
    {"@daily", "America/Sao_Paulo", "2018-11-03T12:00", {"2018-11-04T01:00:00-02:00*"}},
    {"0 12 * * *",
     "Pacific/Apia",
     "2011-12-29T12:00-10:00",
     {"2011-12-31T00:00:00+14:00*", "2011-12-31T12:00:00+14:00"}},
    {"30 2 * 3 0L", "Europe/Berlin", "2199-01-01", {"2199-03-31T03:00:00+02:00*", "never"}},
    /* The host is in London, where this time is skipped. */
    {"30 1 * * *", "UTC", "2027-03-28", {"2027-03-28T01:30:00Z", "2027-03-29T01:30:00Z"}},
};

TEST_EACH(occurrences_follow_in_order, SEQUENCES) {
    setenv("TZ", "Europe/London", 1);
    Cron cron = cron_of(SEQUENCES[_i].schedule);
    const Zone *zone = zone_named(SEQUENCES[_i].zone);
    Micros time = time_of(SEQUENCES[_i].from);
    for (int n = 0; n < LENGTH_OF(SEQUENCES[_i].times) && SEQUENCES[_i].times[n]; n++) {
        time = cron_next(&cron, zone, time);
        const char *mark = cron_was_moved(&cron, zone, time) ? "*" : "";
        const char *shown = text_format("%s%s", text_of(time, zone), mark);
        ck_assert_str_eq(shown, SEQUENCES[_i].times[n]);
    }
}

static const char *const SYNONYMS[][2] = {
    {"\ufeff 1\t2  3 4 5\r\n", "0 1 2 3 4 5"},
    {"5/15 * * * *", "5-59/15 * * * *"},
    {"0 0 * jan-MAR,Sept Mon-friday", "0 0 * 1-3,9 1-5"},
    {"0 0 * * 7", "0 0 * * 0"},
    {"0 0 * * fri-sun", "0 0 * * 0,5,6"},
    {"0 0 l * FRIL,sun#1", "0 0 L * 5L,7#1"},
    {"0 0 1 * ?", "0 0 1 * *"},
    {"*/90 0 * * *", "*/60 0 * * *"},
    {"5 22-5 * * *", "5 0-5,22,23 * * *"},
    {"50-10/10 0 30-2 nov-feb fri-mon", "0,10,50 0 1,2,30,31 1,2,11,12 0,1,5,6"},
    {"0 0 9 * * ? *", "0 9 * * *"},
    {"CRON_TZ=America/New_York 0 9 * * *", "0 9 * * *"},
    {"@hourly", "0 * * * *"},
    {" @DAILY\n", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * SUN"},
    {"@monthly", "0 0 1 * *"},
    {"@annually", "0 0 1 1 *"},
};

TEST_EACH(two_spellings_mean_the_same, SYNONYMS) {
    Cron a = cron_of(SYNONYMS[_i][0]), b = cron_of(SYNONYMS[_i][1]);
    ck_assert(cron_equal(&a, &b));
}

static const char *const NEAR_MISSES[] = {
    "1 0 0 L 1 ?",      "0 1 0 L 1 ?",    "0 0 1 L 1 ?",   "0 0 0 L-1 1 ?",
    "0 0 0 L,1 1 ?",    "0 0 0 L 2 ?",    "0 0 0 L 1 */2", "0 0 0 L,LW 1 ?",
    "0 0 0 L 1 ? 2030", "0 */60 0 L 1 ?", "0 0 0 L 1 0-6",
};

TEST_EACH(any_difference_makes_another_schedule, NEAR_MISSES) {
    Cron a = cron_of("0 0 0 L 1 ?"), b = cron_of(NEAR_MISSES[_i]);
    ck_assert(!cron_equal(&a, &b));
}

static const char *const REFUSALS[][2] = {
    {"", "has 0"},
    {"* * * *", "has 4"},
    {"0 0 0 * * ? 2030 1", "has 8"},
    {"0 0 0 * * ? 2200", "year field is out of range"},
    {"0 0 0 * * ? 2030,2032", "no list"},
    {"60 * * * * *", "second field is out of range; the field takes 0-59"},
    {"60 * * * *", "minute field is out of range; the field takes 0-59"},
    {"* 1,24 * * *", "\"24\" in the hour field is out of range; the field takes 0-23"},
    {"* * 0 * *", "day of month field is out of range; the field takes 1-31"},
    {"* * * 13 *", "month field is out of range; the field takes 1-12"},
    {"* * * * 8", "day of week field is out of range; the field takes 0-7"},
    {"4294967297 * * * *", "out of range"},
    {"0 0 0 * * ? 2032-2030", "backwards"},
    {"*/0 * * * *", "step of 1 or more"},
    {"1, 2 * * * *", "comma"},
    {"0 9 * * 1, 3", "there is a stray comma"},
    {"* * * * 5#6", "from 1 to 5"},
    {"* * * * L", "day of week field"},
    {"* * 1-5W * *", "day of month field"},
    {"* * L-31 * *", "from 0 to 30"},
    {"* * * MON *", "JAN-DEC"},
    {"* * * JU *", "JAN-DEC"},
    {"1-2-3 * * * *", "minute field"},
    {"\033\xff * * * *", "minute field"},
    {"@reboot", "unknown macro"},
    {"0 0 0 29 2 ? 2030", "never fire"},
    {"0 0 L-29 2 *", "never fire"},
    {"0 0 31 4 *", "never fire: April has no day 31"},
    {"0 0 30,31 2 *", "never fire: February has no day 30"},
    {"0 0 */31 * 1#2", "never fire"},
};

TEST_EACH(a_bad_schedule_is_explained, REFUSALS) {
    Cron cron;
    Problem problem;
    const char *text = REFUSALS[_i][0];
    assert_refused(cron_parse(span_of(text), &cron, &problem), &problem, text, REFUSALS[_i][1]);
}

static const struct {
    const char *schedule, *first, *limit, *latest;
    unsigned missed;
} ABSENCES[] = {
    {"* * * * *", "2027-01-01T00:00", "2027-01-01T00:00:59", "2027-01-01T00:00", 0},
    {"* * * * *", "2027-01-01T00:00:30", "2027-01-01T00:01", "2027-01-01T00:01", 1},
    {"* * * * *", "2027-01-01T00:00", "2027-01-01T16:39:30", "2027-01-01T16:39", 999},
    {"* * * * *", "2027-01-01T00:00", "2027-01-02T00:00:30", "2027-01-02T00:00", 1000},
    {"* * * * * *", "1970-01-01", "2199-12-31T23:59:59.5", "2199-12-31T23:59:59", 1000},
    {"0 0 29 2 *", "1972-02-29", "2199-01-01", "2196-02-29", 55},
};

TEST_EACH(the_latest_occurrence_stands_for_those_missed, ABSENCES) {
    Cron cron = cron_of(ABSENCES[_i].schedule);
    unsigned missed;
    Micros latest = cron_latest(&cron, zone_named("UTC"), time_of(ABSENCES[_i].first),
                                time_of(ABSENCES[_i].limit), &missed);
    ck_assert_int_eq(latest, time_of(ABSENCES[_i].latest));
    ck_assert_uint_eq(missed, ABSENCES[_i].missed);
}

TEST(any_clock_reading_is_safe) {
    Cron cron = cron_of("* * * * *");
    const Zone *zone = zone_named("UTC");
    unsigned missed;
    ck_assert_int_eq(cron_next(&cron, zone, INT64_MIN), INSTANT_FIRST);
    ck_assert_int_eq(cron_next(&cron, zone, NEVER), NEVER);
    ck_assert_int_eq(cron_latest(&cron, zone, 0, NEVER, &missed), INSTANT_LIMIT - MINUTE);
}
