#include <time.h>

#include "calendar/common.h"

/* Read in Berlin, where the clocks went forward on 2027-03-28 and back on 2027-10-31. */
static const struct {
    const char *text;
    Micros instant;
} FORMS[] = {
    {"2027-01-02T16:00:00Z", 1798905600 * SECOND},
    {"2027-01-02t16:00z", 1798905600 * SECOND},
    {"2027-01-02 17:00", 1798905600 * SECOND},
    {" 2027-1-2  9:00 -0700\r\n", 1798905600 * SECOND},
    {"2027-01-02 21:30:00+05:30", 1798905600 * SECOND},
    {"2027-01-02 18:00:00+02", 1798905600 * SECOND},
    {"2027-01-02 16:00:00 UTC", 1798905600 * SECOND},
    {"2027-01-02", 1798844400 * SECOND},
    {"2027-01-02T16:00:00.25Z", 1798905600 * SECOND + 250000},
    {"2027-01-02T16:00:00,000000001Z", 1798905600 * SECOND + 1},
    {"2027-01-02T15:59:59.9999999Z", 1798905600 * SECOND},
    {"1798905600", 1798905600 * SECOND},
    {"@1798905600.007", 1798905600 * SECOND + 7000},
    {"-1", -SECOND},
    {"2027-03-28 02:30", 1806195600 * SECOND},
    {"2027-03-28 03:00", 1806195600 * SECOND},
    {"2027-10-31 02:30", 1824942600 * SECOND},
    {"2027-10-31 03:00", 1824948000 * SECOND},
    {"2016-12-31T15:59:60-08:00", 1483228800 * SECOND},
    {"2028-02-29T00:00Z", 1835395200 * SECOND},
    {"2027-10-31 02:30 CEST", 1824942600 * SECOND},
    {"2027-10-31 02:30 CET", 1824946200 * SECOND},
    {"0000-01-01T00:00Z", INSTANT_FIRST},
    {"2200-01-01T00:59:59.999999", INSTANT_LIMIT - 1},
};

TEST_EACH(a_time_is_read, FORMS) {
    Micros instant;
    Problem problem;
    REQUIRE(instant_parse(span_of(FORMS[_i].text), zone_named("Europe/Berlin"), &instant, &problem),
            "%s", problem.text);
    ck_assert_int_eq(instant, FORMS[_i].instant);
}

static const char *const PRINTED_BY_TOOLS[] = {
    "Mon 2030-07-01 14:30:15 +00:00",              /* tqctl */
    "Mon 2030-07-01 16:30:15 CEST",                /* systemd */
    "Mon Jul  1 14:30:15 UTC 2030",                /* date */
    "Mon Jul  1 04:30:15 PM CEST 2030",            /* in the US */
    "Mon  1 Jul 16:30:15 CEST 2030",               /* in Britain */
    "Mon Jul  1 17:30:15 +03 2030",                /* in Istanbul */
    "Mon, 01 Jul 2030 16:30:15 +0200",             /* date -R */
    "Mon, 1 Jul 2030 07:30:15 -0700 (PDT)",        /* mail */
    "Mon, 01 Jul 2030 14:30:15 GMT",               /* HTTP */
    "Mon, 01-Jul-2030 14:30:15 GMT",               /* cookies */
    "01/Jul/2030:16:30:15 +0200",                  /* access logs */
    "Mon Jul  1 16:30:15 2030",                    /* ctime(3) */
    "Mon Jul 1 10:30:15 2030 -0400",               /* Git */
    "2030-07-01 23:30:15.000000 +0900 JST",        /* Go */
    "2030-07-01 14:30:15 +0000 UTC m=+0.000012",   /* its time.Now() */
    "2030-07-01 20:15:15 +0545 +0545",             /* in Kathmandu */
    "2030/07/01 16:30:15",                         /* its log */
    "2030-07-01T10:30:15-04:00[America/New_York]", /* Java */
    "2030-07-01T14:30:15Z[UTC]",
    "2030-07-01T14:30:15Z[!Asia/Tokyo][u-ca=japanese]",          /* RFC 9557 */
    "Mon Jul 01 2030 09:30:15 GMT-0500 (Central Daylight Time)", /* JavaScript */
    "20300701T143015Z",                                          /* ISO 8601 */
    "20300701T163015+0200",
    "July 1st, 2030 at 4:30:15\u202fpm",
    "01.07.2030, 16:30:15",
    "2030-07-01 23:30:15 asia/tokyo",
    "2030-07-01 23:30:15 JST (Asia/Tokyo)",
    "2030-07-01 17:30:15 UTC+3",
};

TEST_EACH(what_a_tool_prints_is_read, PRINTED_BY_TOOLS) {
    Micros instant;
    Problem problem;
    REQUIRE(instant_parse(span_of(PRINTED_BY_TOOLS[_i]), zone_named("Europe/Berlin"), &instant,
                          &problem),
            "%s", problem.text);
    ck_assert_int_eq(instant, 1909146615 * SECOND);
}

static const struct {
    const char *text;
    bool is_admitted;
} DEADLINES[] = {
    {"30", false},  {" 1430 ", false},    {"-1", false},
    {"0.5", false}, {"978307199", false}, {"978307200", true},
    {"0", true},    {"@30", true},        {"1999-12-31", true},
};

TEST_EACH(a_small_number_is_no_deadline, DEADLINES) {
    Span text = span_of(DEADLINES[_i].text);
    Problem problem;
    bool is_admitted = instant_admit(text, time_of(text.bytes), &problem);
    if (DEADLINES[_i].is_admitted)
        ck_assert(is_admitted);
    else
        assert_refused(is_admitted, &problem, text.bytes, "a delay or a time of day");
}

static const char *const REFUSALS[][2] = {
    {"", "not a time"},
    {"tomorrow", "\"tomorrow\" is not a time"},
    {"01/02/2027", "ambiguous"},
    {"Jul 1 14:30", "not a time"},
    {"2030-07-01 14:30 +10 min", "not a time"},
    {"2030-07-01 14:30 +03 +04", "not a time"},
    {"2027-01-02T", "not a time"},
    {"2027-01-02-14:30", "not a time"},
    {"2027-01-02T10:00:00.Z", "not a time"},
    {"\033]0;\xc3", "not a time"},
    {"20270102", "write it as \"2027-01-02\""},
    {"2027-01-02 14:00 PM", "from 1 to 12"},
    {"Wed 2030-01-08 05:00", "8 January 2030 is a Tuesday, not a Wednesday"},
    {"Mon Jul  1 14:30:15 EDT 2030", "\"EDT\" is not an offset"},
    {"2030-07-01 14:30 CET Europe/Berlin", "nor the abbreviation that Europe/Berlin has"},
    {"2030-07-01T16:30+01:00[Europe/Berlin]", "another offset"},
    {"2030-07-01 16:30 +0200 UTC", "both UTC and another offset"},
    {"2030-07-01 16:30 Mars/Olympus", "unknown time zone"},
    {"2027-01-02 10:00 CET", "\"CET\" is not an offset"},
    {"2027-02-29", "February 2027 has no day 29"},
    {"2100-02-29", "February 2100 has no day 29"},
    {"2027-13-01", "month must be from 1 to 12"},
    {"2027-01-02T24:00", "hour must be from 0 to 23"},
    {"2027-01-02T10:60", "minute must be from 0 to 59"},
    {"2027-01-02T10:00:60", "second must be from 0 to 59"},
    {"2027-01-02T10:00+24:00", "offset's hour"},
    {"2200-01-01T00:00Z", "before the year 2200"},
    {"7258118400", "before the year 2200"},
    {"1e400", "before the year 2200"},
    {"-1e400", "before the year 0"},
    {"1798905600250", "looks like milliseconds"},
    {"1798905600250000", "looks like microseconds"},
    {"1798905600250000000", "looks like nanoseconds"},
};

TEST_EACH(a_bad_time_is_explained, REFUSALS) {
    Micros instant;
    Problem problem;
    const char *text = REFUSALS[_i][0];
    assert_refused(instant_parse(span_of(text), zone_named("UTC"), &instant, &problem), &problem,
                   text, REFUSALS[_i][1]);
}

TEST(a_time_is_written_with_its_offset) {
    char text[INSTANT_TEXT_SIZE];
    Micros time = 1798905600 * SECOND;
    ck_assert_str_eq(instant_format(time, 0, text), "2027-01-02T16:00:00Z");
    ck_assert_str_eq(instant_format(time + 50, -210 * MINUTE, text),
                     "2027-01-02T12:30:00.000050-03:30");
    ck_assert_str_eq(instant_format(-1, HOUR, text), "1970-01-01T00:59:59.999999+01:00");
}

TEST(every_date_agrees_with_glibc) {
    for (Micros local = INSTANT_FIRST; local < 2 * INSTANT_LIMIT; local += DAY - SECOND) {
        struct tm fields;
        gmtime_r(&(time_t){local / SECOND}, &fields);
        Civil expected = {fields.tm_year + 1900,
                          fields.tm_mon + 1,
                          fields.tm_mday,
                          fields.tm_hour,
                          fields.tm_min,
                          fields.tm_sec,
                          0};
        Civil civil = civil_from_local(local);
        REQUIRE(memcmp(&civil, &expected, sizeof civil) == 0 && civil_to_local(civil) == local &&
                    civil_weekday(floor_divide(local, DAY)) == fields.tm_wday,
                "wrong on %d-%d-%d", expected.year, expected.month, expected.day);
    }
}
