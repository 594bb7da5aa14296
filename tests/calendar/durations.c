#include "calendar/common.h"
#include "calendar/duration.h"

typedef struct Reading {
    const char *text;
    Micros duration;
} Reading;

static const Reading STRINGS[] = {
    {"90", 90 * SECOND},
    {"0", 0},
    {"250ms", 250 * MILLISECOND},
    {"1.5s", 1500 * MILLISECOND},
    {".5 s", 500 * MILLISECOND},
    {"5m", 5 * MINUTE},
    {"1h30m", 90 * MINUTE},
    {"1h 30min", 90 * MINUTE},
    {"1H30M", 90 * MINUTE},
    {"5 MIN", 5 * MINUTE},
    {"250MS", 250 * MILLISECOND},
    {"2 days", 2 * DAY},
    {"1 Week, 2 days and 3 hours", 9 * DAY + 3 * HOUR},
    {"7us 1\u00b5s 1\u03bcs", 9},
    {"\ufeff 5\u00a0s\t\r\n", 5 * SECOND},
    {"+5s", 5 * SECOND},
    {"-1h30m", -90 * MINUTE},
    {"1e-05", 10},
    {"0.1us", 1},
    {"0.1w", 16 * HOUR + 48 * MINUTE},
    {"0.333333333333333333333333333333h", 20 * MINUTE},
    {"PT15M", 15 * MINUTE},
    {"p1dt2h3m4.5s", DAY + 2 * HOUR + 3 * MINUTE + 4500 * MILLISECOND},
    {"P2W", 14 * DAY},
    {"P0Y0M1D", DAY},
    {"-PT1S", -SECOND},
    {"1:30:00", 90 * MINUTE},
    {"-100:00:00.25", -100 * HOUR - 250 * MILLISECOND},
    {"1 day, 1:01:01.500000", DAY + HOUR + MINUTE + 1500 * MILLISECOND},
    {"-1 day, 23:59:59", -SECOND},
    {"1 day 02:00:00", 26 * HOUR},
    {"2 days -01:00:00", 47 * HOUR},
    {"1.02:00:00", 26 * HOUR},
    {"1-02:00:00", 26 * HOUR},
    {"1h2m3s4ms5us6ns", HOUR + 2 * MINUTE + 3 * SECOND + 4006},
    {"2000ns", 2},
    {"365250d", DURATION_LIMIT},
};

TEST_EACH(a_string_is_read, STRINGS) {
    Micros duration;
    Problem problem;
    REQUIRE(duration_parse(span_of(STRINGS[_i].text), &duration, &problem), "%s", problem.text);
    ck_assert_int_eq(duration, STRINGS[_i].duration);
}

static const Reading NUMBERS[] = {
    {"2.007", 2007000},
    {"1.0000001", 1000001},
    {"1.00000000000000000000000000000001", 1000001},
    {"1.00000000000000000000000000000000", 1000000},
    {"-1.0000009", -1000000},
    {"-0", 0},
    {"1E3", 1000 * SECOND},
    {"25e-2", 250000},
    {"0.00000000000000000000000000001e+30", 10 * SECOND},
    {"1e-99999999999999999999", 1},
    {"0e99999999999999999999", 0},
    {"9007199254.740993", INT64_C(9007199254740993)},
};

TEST_EACH(a_number_is_exact_and_rounded_up, NUMBERS) {
    Micros duration;
    Problem problem;
    REQUIRE(duration_parse_seconds(span_of(NUMBERS[_i].text), &duration, &problem), "%s",
            problem.text);
    ck_assert_int_eq(duration, NUMBERS[_i].duration);
}

static const char *const REFUSALS[][2] = {
    {"", "empty"},
    {"soon", "expected a number at \"soon\""},
    {"-", "expected a number"},
    {"1h -5m", "expected a number"},
    {"1h and", "expected a number"},
    {"1M", "minutes or months"},
    {"1 month", "ambiguous"},
    {"2Y", "ambiguous"},
    {"P1M", "ambiguous"},
    {"P1Y", "ambiguous"},
    {"1 mon 2 days", "ambiguous"},
    {"5 fortnights", "unknown unit \"fortnights\""},
    {"1h30", "needs a unit"},
    {"1,5s", "comma"},
    {"1:30", "colon"},
    {"3 days, 4:05", "colon"},
    {"1:60:00", "colon"},
    {"1.5:00:00", "colon"},
    {"1:02:03:04", "colon"},
    {"P1e2D", "ISO 8601"},
    {"99999999999999999999 days -99999999999999999999:00:00", "too long"},
    {"1.2.3s", "expected a unit"},
    {"5\033[2J\xff", "expected a unit"},
    {"P", "ISO 8601"},
    {"P1DT", "ISO 8601"},
    {"P1H", "ISO 8601"},
    {"PT1S1M", "ISO 8601"},
    {"365250d 1us", "too long"},
    {"-1e400", "too long"},
    {"18446744073709551617us", "too long"},
    {"9000000000000s 9000000000000s 9000000000000s", "too long"},
};

TEST_EACH(a_bad_string_is_explained, REFUSALS) {
    Micros duration;
    Problem problem;
    const char *text = REFUSALS[_i][0];
    assert_refused(duration_parse(span_of(text), &duration, &problem), &problem, text,
                   REFUSALS[_i][1]);
}

TEST(a_huge_number_is_refused) {
    Micros duration;
    Problem problem;
    assert_refused(duration_parse_seconds(span_of(text_repeat("9", 500000)), &duration, &problem),
                   &problem, "999...", "too long");
}
