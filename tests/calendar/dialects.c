/* Lines from other schedulers: AWS, Quartz, Spring, and the crontabs of Debian's cron and cronie.
 */
#include "calendar/common.h"
#include "calendar/cron.h"
#include "calendar/crontab.h"

static bool is_admitted(const char *text, Problem *problem) {
    Cron cron;
    return cron_parse(span_of(text), &cron, problem) && cron_admit(&cron, span_of(text), problem);
}

/* The first two occurrences after the start of Friday 1 January 2027, in UTC. */
typedef struct Sequence {
    const char *text, *first, *second;
} Sequence;

static void assert_sequence(const Sequence *sequence) {
    Cron cron = cron_of(sequence->text);
    const Zone *utc = zone_named("UTC");
    Micros first = cron_next(&cron, utc, time_of("2027-01-01"));
    ck_assert_int_eq(first, time_of(sequence->first));
    ck_assert_int_eq(cron_next(&cron, utc, first),
                     sequence->second ? time_of(sequence->second) : NEVER);
}

static const Sequence ADMITTED[] = {
    {"0 0 9 ? * MON-FRI", "2027-01-01 09:00", "2027-01-04 09:00"},
    {"0 0 9 * * 1-5", "2027-01-01 09:00", "2027-01-04 09:00"},
    {"0 0 9 ? * 0-1", "2027-01-03 09:00", "2027-01-04 09:00"},
    {"0 0 9 ? * 1-7", "2027-01-01 09:00", "2027-01-02 09:00"},
    {"0 9 ? * 2-6", "2027-01-01 09:00", "2027-01-02 09:00"},
    {"0 15 10 ? * FRIL", "2027-01-29 10:15", "2027-02-26 10:15"},
    {"0 15 10 ? * FRI#3", "2027-01-15 10:15", "2027-02-19 10:15"},
    {"0 0 5 1/1 * ?", "2027-01-01 05:00", "2027-01-02 05:00"},
    {"0 0 0 13 * +FRI", "2027-08-13", "2028-10-13"},
    {"0 0 8 ? * SUN *", "2027-01-03 08:00", "2027-01-10 08:00"},
    {"0 0 0 1 1 ? 2030", "2030-01-01", NULL},
    {"0 0 0 1 1 ? 2020-2035/5", "2030-01-01", "2035-01-01"},
    {"0 0 12 LW * ?", "2027-01-29 12:00", "2027-02-26 12:00"},
    {"0 0 12 15W 5,8 ?", "2027-05-14 12:00", "2027-08-16 12:00"},
    {"0 0 12 1W 5 ?", "2027-05-03 12:00", "2028-05-01 12:00"},
    {"0 0 12 31W * ?", "2027-01-29 12:00", "2027-03-31 12:00"},
    {"0 0 12 L-3 * ?", "2027-01-28 12:00", "2027-02-25 12:00"},
    {"0 0 12 L-30 * ?", "2027-01-01 12:00", "2027-03-01 12:00"},
    {"0 0 12 L-1W * ?", "2027-01-29 12:00", "2027-02-26 12:00"},
    {"*/60 * * * *", "2027-01-01 01:00", "2027-01-01 02:00"},
    {"0 */24 * * *", "2027-01-02", "2027-01-03"},
    {"1 1 */100,1-7 * MON", "2027-01-04 01:01", "2027-02-01 01:01"},
    {"5 22-5/5 * * *", "2027-01-01 03:05", "2027-01-01 22:05"},
};

TEST_EACH(a_line_is_read_as_its_author_meant_it, ADMITTED) {
    Problem problem;
    REQUIRE(is_admitted(ADMITTED[_i].text, &problem), "%s", problem.text);
    assert_sequence(&ADMITTED[_i]);
}

static const struct {
    const char *text, *cause, *advice;
} AMBIGUOUS[] = {
    {"0 3 * * ? *", "AWS", "0 3 * * *"},
    {"0/2 * * * ? *", "AWS", "0/2 * * * *"},
    {"0 9 ? * MON-FRI *", "AWS", "0 9 * * MON-FRI"},
    {"0 9 ? * 2-6 *", "AWS", "0 9 * * MON-FRI"},
    {"15 10 ? * 6L 2030-2032", "AWS", "0 15 10 * * FRIL 2030-2032"},
    {"0 12 1 * * 2030", "AWS", "0 0 12 1 * * 2030"},
    {"0 8 ? * L *", "AWS", "0 8 * * SAT"},
    {"cron(0 8 1 * ? *)", "AWS", "0 8 1 * *"},
    {"0 0 9 ? * 2-6", "Quartz and Spring", "0 0 9 ? * MON-FRI"},
    {"0 0 9 ? * 2-6", "Quartz and Spring", "0 0 9 ? * TUE-SAT"},
    {"0 15 10 ? * 6L", "Quartz and Spring", "0 15 10 ? * FRIL"},
    {"0 15 10 ? * 1,6#3", "Quartz and Spring", "0 15 10 ? * SUN,FRI#3"},
    {"0 0 9 ? * 6-2", "Quartz and Spring", "0 0 9 ? * SUN-MON,FRI-SAT"},
    {"0 0 9 * * 7 *", "Quartz and Spring", "0 0 9 * * SAT *"},
    {"0 0 9 * * */2", "Quartz and Spring", "0 0 9 * * SUN,TUE,THU,SAT"},
    {"0 0 5 1/1 * MON-FRI", "both day fields", "0 0 5 * * MON-FRI"},
    {"0 0 0 13 * 5", "both day fields", "0 0 0 13 * +FRI"},
    {"0 0 0 13 * SUN-SAT", "both day fields", "0 0 0 13 * *"},
    {"*/90 * * * *", "larger than the minute field", NULL},
    {"0 0/36 * * *", "larger than the hour field", NULL},
    {"0 0 */45 * *", "\"every\"", NULL},
    {"rate(5 minutes)", "\"every\"", NULL},
    {"H/15 * * * *", "Jenkins", NULL},
};

TEST_EACH(an_ambiguous_line_is_refused_with_one_that_works, AMBIGUOUS) {
    const char *text = AMBIGUOUS[_i].text, *advice = AMBIGUOUS[_i].advice;
    Problem problem;
    assert_refused(is_admitted(text, &problem), &problem, text, AMBIGUOUS[_i].cause);
    if (!advice)
        return;
    assert_refused(false, &problem, text, text_format("\"%s\"", advice));
    REQUIRE(is_admitted(advice, &problem), "%s", problem.text);
}

/* Release 0.1.0 took these, so stores and exports hold them. */
static const Sequence STORED[] = {
    {"0 3 * * ? *", "2027-01-01 00:03", "2027-01-01 01:03"},
    {"0/2 * * * ? *", "2027-01-01 00:00:02", "2027-01-01 00:00:04"},
    {"0 0 9 ? * 2-6", "2027-01-01 09:00", "2027-01-02 09:00"},
    {"0 15 10 ? * 6L", "2027-01-30 10:15", "2027-02-27 10:15"},
    {"0 0 5 1/1 * MON-FRI", "2027-01-01 05:00", "2027-01-02 05:00"},
    {"*/90 * * * *", "2027-01-01 01:00", "2027-01-01 02:00"},
};

TEST_EACH(a_stored_line_fires_as_it_always_did, STORED) {
    ck_assert(!is_admitted(STORED[_i].text, &(Problem){0}));
    assert_sequence(&STORED[_i]);
}

TEST(a_line_may_name_its_zone) {
    Problem problem;
    const Zone *utc = zone_named("UTC"), *zone = utc;
    ck_assert(cron_zone(SPAN("0 9 * * *"), true, &zone, &problem));
    ck_assert_ptr_eq(zone, utc);
    ck_assert(cron_zone(SPAN("CRON_TZ=America/New_York 0 9 * * *"), false, &zone, &problem));
    ck_assert_str_eq(zone_name(zone), "America/New_York");
    ck_assert(cron_zone(SPAN(" tz='america/new_york' @daily"), true, &zone, &problem));
    assert_refused(cron_zone(SPAN("TZ=Asia/Tokyo @daily"), true, &zone, &problem), &problem,
                   "two zones", "names the zone Asia/Tokyo");
    assert_refused(cron_zone(SPAN("CRON_TZ=Berlin @daily"), false, &zone, &problem), &problem,
                   "no zone", "Europe/Berlin");
}

static const struct {
    const char *fields, *text, *warning; /* no text if it never fires */
} CRONTAB_LINES[] = {
    {"17  *\t* * mon-Fri", "17 * * * mon-Fri", ""},
    {"@weekly", "0 0 * * 0", ""},
    {"0 0 13 * 5", "0 0 13 * 5", ""},
    {"0 0 * * sat-sun", "0 0 * * sat-sun", ""},
    {"*/90 5-10/30 */100 * 1", "*/60 5 */31 * 1", ""},
    {"5 22-5,12 * * *", "5 12 * * *", "\"22-5\" in the hour field runs backwards"},
    {"0 0 28-3 * 1", "0 0 * * 1", "backwards"},
    {"7~7 0 * * *", "7 0 * * *", ""},
    {"5 22-5 * * *", NULL, "backwards"},
    {"0 0 28-3 * *", NULL, "backwards"},
    {"0 0 28-3 * 5-1", NULL, "backwards"},
    {"0 0 30 2 *", NULL, "February has no day 30"},
};

TEST_EACH(a_crontab_line_means_what_it_does_to_cron, CRONTAB_LINES) {
    CrontabSchedule schedule;
    Problem problem;
    const char *text = CRONTAB_LINES[_i].text, *warning = CRONTAB_LINES[_i].warning;
    REQUIRE(crontab_schedule_read(span_of(CRONTAB_LINES[_i].fields), 0, &schedule, &problem), "%s",
            problem.text);
    ck_assert(*warning ? strstr(schedule.warning.text, warning) != NULL : !*schedule.warning.text);
    ck_assert_int_eq(schedule.never_fires, !text);
    if (!text)
        return;
    ck_assert_str_eq(schedule.text, text);
    REQUIRE(is_admitted(text, &problem), "%s", problem.text);
}

TEST(a_tilde_draws_each_value_of_its_range_by_the_seed) {
    uint64_t drawn = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        CrontabSchedule one, other;
        ck_assert(crontab_schedule_read(SPAN("10~15 ~ * * *"), seed, &one, &(Problem){0}));
        ck_assert(crontab_schedule_read(SPAN("10~15 ~ * * *"), seed, &other, &(Problem){0}));
        ck_assert_str_eq(one.text, other.text);
        drawn |= cron_of(one.text).minutes;
    }
    ck_assert_uint_eq(drawn, 0x3f << 10);
}

static const char *const BAD_CRONTAB_LINES[][2] = {
    {"0 0 0 * * *", "5 time fields"},
    {"61 * * * *", "out of range"},
    {"30~10 * * * *", "backwards"},
    {"1-5~9 * * * *", "plain values"},
};

TEST_EACH(a_bad_crontab_line_is_explained, BAD_CRONTAB_LINES) {
    const char *text = BAD_CRONTAB_LINES[_i][0];
    Problem problem;
    assert_refused(crontab_schedule_read(span_of(text), 0, &(CrontabSchedule){0}, &problem),
                   &problem, text, BAD_CRONTAB_LINES[_i][1]);
}
