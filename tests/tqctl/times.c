/* Times as people type them, on a clock that is passed in; and `next`. */
#include "calendar/instant.h"
#include "tqctl/shell.h"
#include "tqctl/when.h"

/* A Saturday. In the night that follows, Berlin's clocks go from 02:00 to 03:00. */
#define NOW "2027-03-27T12:00:00+01:00"

typedef struct Reading {
    const char *typed;
    const char *meant; /* NULL if it is refused */
} Reading;

static const Reading readings[] = {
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
    {"", NULL},
    {"24:30", NULL},
    {"9:5", NULL},
    {"9:60", NULL},
    {"13pm", NULL},
    {"tomorrow 9", NULL},
    {"tomorrow today", NULL},
    {"01/02/2027", NULL},
    {"now please", NULL},
};

static Micros instant(const char *text, const Zone *zone) {
    Micros time;
    ck_assert(instant_parse(span_of(text), zone, &time, &(Problem){0}));
    return time;
}

TEST_EACH(a_typed_time_is_read_in_the_zone, readings) {
    Zones *zones = zones_new();
    Problem problem;
    const Zone *berlin = zones_find(zones, SPAN("Europe/Berlin"), &problem);
    Micros time;
    bool read = when_parse(readings[_i].typed, berlin, instant(NOW, berlin), &time, &problem);
    ck_assert_int_eq(read, readings[_i].meant != NULL);
    if (read)
        ck_assert_int_eq(time, instant(readings[_i].meant, berlin));
    zones_free(zones);
}

TEST(next_marks_what_a_clock_change_moved_and_needs_no_daemon) {
    assert_output("tqctl next '30 2 * * *' --tz Europe/Berlin --from 2017-03-25 --count 3 |"
                  "sed -E 's/[0-9]+d( [0-9]+h)? ago */ago /'",
                  "Sat 2017-03-25 02:30:00 +01:00  ago \n"
                  "Sun 2017-03-26 03:00:00 +02:00  ago moved by a clock change\n"
                  "Mon 2017-03-27 02:30:00 +02:00  ago ");
}

TEST(next_uses_the_zone_of_the_caller) {
    assert_json(
        shell_json("TZ=America/New_York tqctl next '0 2 * * *' --from 2017-03-11 -n2 --json"),
        "{'times':['2017-03-11T02:00:00-05:00','2017-03-12T03:00:00-04:00'],"
        "'times_us':[1489215600000000,1489302000000000],'moved':[1]}");
    assert_output("tqctl next @hourly | grep -c '  in '", "5");
}

TEST(a_mistyped_zone_of_the_caller_is_not_taken_for_utc) {
    shell_fails("TZ=Europe/Berlim tqctl next @daily", 2, "Europe/Berlim");
    shell_fails("TZ=Europe/Berlim tqctl schedule q --at 14:30", 2, "Europe/Berlim");
    shell_fails("TZ=Europe/Berlim tqctl schedule q --cron @daily", 2, "Europe/Berlim");
}

TEST(schedule_reads_times_in_the_zone_of_the_caller_not_of_the_daemon) {
    test_daemon();
    assert_json(shell_json("TZ=Asia/Tokyo tqctl schedule q --at '2100-01-01 09:00' --json"),
                "{'due_us':4102444800000000}");
    assert_json(
        shell_json("TZ=:Asia/Tokyo tqctl -q schedule q a --cron @daily; tqctl show q a --json"),
        "{'tz':'Asia/Tokyo'}");
    assert_contains(shell("TZ=Asia/Tokyo tqctl list"), "Fri 2100-01-01 09:00:00");
}
