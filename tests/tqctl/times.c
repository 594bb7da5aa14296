/* `next`, and the zone in which tqctl reads times. */
#include "tqctl/shell.h"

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
