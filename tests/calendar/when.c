/* Times as people type them, on a clock that is passed in. */
#include "calendar/when.h"

#include "calendar/common.h"

/* A Saturday. In the night that follows, Berlin's clocks go from 02:00 to 03:00. */
#define NOW "2027-03-27T12:00:00+01:00"

static const char *const READINGS[][2] = {
    {"14:30", "2027-03-27T14:30:00+01:00"},
    {" 14:30:15 ", "2027-03-27T14:30:15+01:00"},
    {"9:00", "2027-03-28T09:00:00+02:00"},
    {"12:00", "2027-03-28T12:00:00+02:00"},
    {"2:30", "2027-03-28T03:00:00+02:00"},
    {"today 9:00", "2027-03-27T09:00:00+01:00"},
    {"tomorrow 9:00", "2027-03-28T09:00:00+02:00"},
    {"Tomorrow  at 9 PM", "2027-03-28T21:00:00+02:00"},
    {"12am tomorrow", "2027-03-28T00:00:00+01:00"},
    {"tomorrow", "2027-03-28T00:00:00+01:00"},
    {"mon noon", "2027-03-29T12:00:00+02:00"},
    {"saturday 13:00", "2027-03-27T13:00:00+01:00"},
    {"saturday 11:00", "2027-04-03T11:00:00+02:00"},
    {"now", NOW},
    {"+15min", "2027-03-27T12:15:00+01:00"},
    {"in 1 day", "2027-03-28T13:00:00+02:00"},
    {"2027-07-01 08:00", "2027-07-01T08:00:00+02:00"},
    {"2027-07-01T08:00:00Z", "2027-07-01T10:00:00+02:00"},
    {"@1798905600", "2027-01-02T17:00:00+01:00"},
    {"1798905600.5", "2027-01-02T17:00:00.5+01:00"},
    /* at(1) */
    {"1430", "2027-03-27T14:30:00+01:00"},
    {"0900", "2027-03-28T09:00:00+02:00"},
    {"0815am Jan 24", "2028-01-24T08:15:00+01:00"},
    {"teatime", "2027-03-27T16:00:00+01:00"},
    {"2.30 p.m.", "2027-03-27T14:30:00+01:00"},
    {"now + 5 minutes", "2027-03-27T12:05:00+01:00"},
    {"NOW+1h30m", "2027-03-27T13:30:00+01:00"},
    {"now + 1 day", "2027-03-28T13:00:00+02:00"},
    {"now - 1 hour", "2027-03-27T11:00:00+01:00"},
    {"now + 2 months", "2027-05-27T12:00:00+02:00"},
    {"now tomorrow", "2027-03-28T12:00:00+02:00"},
    {"4pm + 3 days", "2027-03-30T16:00:00+02:00"},
    {"9am + 3 days", "2027-03-30T09:00:00+02:00"},
    {"9am + 1 hour", "2027-03-28T10:00:00+02:00"},
    {"14:30 +10 min", "2027-03-27T14:40:00+01:00"},
    {"noon next week", "2027-04-03T12:00:00+02:00"},
    {"2028-01-31 + 1 month", "2028-02-29T00:00:00+01:00"},
    {"10am Jul 31", "2027-07-31T10:00:00+02:00"},
    {"10am Jul 31, 2030", "2030-07-31T10:00:00+02:00"},
    {"Jul 31 1430", "2027-07-31T14:30:00+02:00"},
    {"10am 31.07.30", "2030-07-31T10:00:00+02:00"},
    {"10am 07/31/30", "2030-07-31T10:00:00+02:00"},
    /* Days and zones. */
    {"next monday", "2027-03-29T00:00:00+02:00"},
    {"next saturday 13:00", "2027-04-03T13:00:00+02:00"},
    {"9am on Tues", "2027-03-30T09:00:00+02:00"},
    {"tomorrow at 9am", "2027-03-28T09:00:00+02:00"},
    {"today midnight", "2027-03-28T00:00:00+01:00"},
    {"midnight", "2027-03-28T00:00:00+01:00"},
    {"Jan 15", "2028-01-15T00:00:00+01:00"},
    {"29th February", "2028-02-29T00:00:00+01:00"},
    {"2030-03-28 2:30pm", "2030-03-28T14:30:00+01:00"},
    {"2020-01-15 09:00", "2020-01-15T09:00:00+01:00"},
    {"14:30 UTC", "2027-03-27T15:30:00+01:00"},
    {"14:30 +02:00", "2027-03-27T13:30:00+01:00"},
    {"9:00 -10:00", "2027-03-27T20:00:00+01:00"},
    {"9:00 GMT-5", "2027-03-27T15:00:00+01:00"},
    {"2030-01-08 9:00-10:00", "2030-01-08T19:00:00Z"},
    {"9:00 CEST", "2027-03-28T09:00:00+02:00"},
    {"tomorrow 9am Asia/Tokyo", "2027-03-28T01:00:00+01:00"},
    {"today 1:00 +14:00", "2027-03-27T12:00:00+01:00"},
    {"@30", "1970-01-01T00:00:30Z"},
    /* What tqctl prints. */
    {"Tue 2030-01-08 05:00:00", "2030-01-08T05:00:00+01:00"},
    {"Tue 2030-01-08 05:00:00 +00:00", "2030-01-08T05:00:00Z"},
    {"Tue 2030-01-08 05:00:00 Asia/Tokyo", "2030-01-08T05:00:00+09:00"},
    {"Tue 2030-01-08 05:00:00 +09:00 Asia/Tokyo (in 1017d 9h)", "2030-01-08T05:00:00+09:00"},
    {"Wed 2020-01-15 09:00:00 (2628d 3h ago)", "2020-01-15T09:00:00+01:00"},
    {"2030-01-08 05:00:00.250", "2030-01-08T05:00:00.25+01:00"},
    {"in 1h 30min", "2027-03-27T13:30:00+01:00"},
    {"1.5s ago", "2027-03-27T11:59:58.5+01:00"},
};

static bool read_typed(const char *text, Micros *time, Problem *problem) {
    return when_parse(text, zone_named("Europe/Berlin"), time_of(NOW), time, problem);
}

TEST_EACH(a_typed_time_is_read_in_the_zone, READINGS) {
    Micros time;
    Problem problem;
    REQUIRE(read_typed(READINGS[_i][0], &time, &problem), "%s", problem.text);
    ck_assert_int_eq(time, time_of(READINGS[_i][1]));
}

static const char *const REFUSALS[][2] = {
    {"", "cannot read"},
    {"24:30", "hour must be"},
    {"9:5", "cannot read"},
    {"9:60", "minute must be"},
    {"13pm", "from 1 to 12"},
    {"tomorrow 9", "cannot read"},
    {"tomorrow at", "cannot read"},
    {"tomorrow today", "cannot read"},
    {"01/02/2027", "ambiguous"},
    {"now please", "cannot read"},
    {"17", "ambiguous"},
    {"0", "ambiguous"},
    {"930", "ambiguous"},
    {"14.30", "ambiguous"},
    {"073130", "ambiguous"},
    {"2460", "hour must be"},
    {"2030-07", "cannot read"},
    {"10.10.00", "cannot read"},
    {"now + 5", "cannot read"},
    {"now + 05", "cannot read"},
    {"now +05", "cannot read"},
    {"4pm +10", "cannot read"},
    {"-5min", "cannot read"},
    {"in -5min", "negative"},
    {"5min", "write \"+5min\""},
    {"+5 fortnights", "unknown unit"},
    {"now + 9999 years", "before the year 2200"},
    {"9:00-10:00", "not a span"},
    {"tomorrow 9:00-17:00", "not a span"},
    {"Feb 30", "February has no day 30"},
    {"Mon Jul 1", "1 July 2027 is a Thursday, not a Monday"},
    {"14:30 EST", "\"EST\" is not an offset"},
};

TEST_EACH(a_slip_is_explained, REFUSALS) {
    Problem problem;
    const char *text = REFUSALS[_i][0];
    assert_refused(read_typed(text, &(Micros){0}, &problem), &problem, text, REFUSALS[_i][1]);
}

static const char *const PAST_READINGS[][2] = {
    {"22:00", "2027-03-26T22:00:00+01:00"},
    {"22:00:00", "2027-03-26T22:00:00+01:00"},
    {"9am", "2027-03-27T09:00:00+01:00"},
    {"midnight", "2027-03-27T00:00:00+01:00"},
    {"today midnight", "2027-03-27T00:00:00+01:00"},
    {"yesterday", "2027-03-26T00:00:00+01:00"},
    {"monday", "2027-03-22T00:00:00+01:00"},
    {"saturday", "2027-03-27T00:00:00+01:00"},
    {"saturday 13:00", "2027-03-20T13:00:00+01:00"},
    {"Jul 31", "2026-07-31T00:00:00+02:00"},
    {"Feb 29", "2024-02-29T00:00:00+01:00"},
    {"12h", "2027-03-27T00:00:00+01:00"},
    {"2 hours ago", "2027-03-27T10:00:00+01:00"},
    {"tomorrow", NULL},
    {"next monday", NULL},
};

TEST_EACH(looking_back_finds_the_latest_such_time, PAST_READINGS) {
    const char *text = PAST_READINGS[_i][0], *expected = PAST_READINGS[_i][1];
    Micros time;
    Problem problem;
    bool is_read =
        when_parse_past(text, zone_named("Europe/Berlin"), time_of(NOW), &time, &problem);
    if (!expected) {
        assert_refused(is_read, &problem, text, "still to come");
        return;
    }
    REQUIRE(is_read, "%s", problem.text);
    ck_assert_int_eq(time, time_of(expected));
}
