/* Command lines that would set the wrong timer, their harmless neighbours, and reading back. */
#include "tqctl/shell.h"

typedef struct Line {
    const char *arguments;
    const char *expected;
} Line;

static const Line slips[] = {
    {"schedule q --after 2 hours", "write --after '2 hours'"},
    {"schedule q --after=2 Hours --data x", "write --after '2 Hours'"},
    {"schedule --after 2 hours q", "write --after '2 hours'"},
    {"schedule q --after 2 months", "\"months\" follows --after 2"},
    {"schedule q --after 2 Stunden", "put it before the options"},
    {"schedule q --after 1h 30min", "write --after '1h 30min'"},
    {"schedule q --after 1h 30", "\"30\" follows"},
    {"schedule q --after '1 day' 2 hours", "write --after '1 day 2 hours'"},
    {"schedule q --after 1h and a half", "\"and\" follows"},
    {"schedule q --after 1 h30", "\"h30\" follows"},
    {"schedule q --every 1d --count 3 times", "\"times\" follows"},
    {"schedule q --after 1h --keep false", "no value of --keep"},
    {"schedule q --after 1h --durable flase", "no value of --durable"},
    {"schedule q --after -5min", "negative"},
    {"schedule q --every 5 minutes", "write --every '5 minutes'"},
    {"schedule q --every 1d at 9am", "\"at\" follows"},
    {"schedule q --after 1h --max-late 5 min", "write --max-late '5 min'"},
    {"schedule q --at tomorrow 9am", "write --at 'tomorrow 9am'"},
    {"schedule q --at tomorrow 9", "\"9\" follows"},
    {"schedule q --at tomorrow evening", "\"evening\" follows"},
    {"schedule q --at 9:00 tomorow", "\"tomorow\" follows"},
    {"schedule q --at 9:00 pm", "write --at '9:00 pm'"},
    {"schedule q --at 2100-01-01 09:00", "write --at '2100-01-01 09:00'"},
    {"schedule q --at now + 5 minutes", "write --at 'now + 5 minutes'"},
    {"schedule q --at 14:30 PST", "--tz"},
    {"schedule q tomorrow --at 9:00", "write --at 'tomorrow 9:00'"},
    {"schedule q --at 17", "--at: "},
    {"schedule q --at 14.30", "--at: "},
    {"schedule q --cron 0 5 '*' '*' '*'", "write --cron '0 5 * * *'"},
    {"schedule q --cron '0 5 * * *' mon", "\"mon\" follows"},
    {"schedule q --cron @daily Europe/Berlin", "--tz"},
    {"schedule q --cron @daily tz=Europe/Berlin", "write --tz=Europe/Berlin"},
    {"schedule q --every 1d \u2013at 9:00", "typographic dash"},
    {"schedule q --after 1h --data hello world", "write --data 'hello world'"},
    {"schedule q --after 1h --name my job", "write --name 'my job'"},
    {"schedule q --after 1h --name --keep", "--name needs a value"},
    {"schedule q --cron '30 2 * * *' -- /usr/bin/env --debug true", "tqctl run"},
    {"schedule q --after 1h -- echo hello", "tqctl run"},
    {"schedule q --after 1h -- 'echo hello'", "tqctl run"},
    {"schedule q --after 1h -- not-installed --flag", "tqctl run"},
    {"schedule q --cron @daily /usr/bin/env", "tqctl run"},
    {"schedule q -data hello --after 1h", "write --data"},
    {"schedule q -after=1h", "write --after=1h"},
    {"schedule q --after $(date +%s)", "write --at @"},
    {"schedule q --every 1d --until 2030", "write 2030-01-01 or 20:30"},
    {"next @daily --from 2028", "a year or a time of day"},
    {"schedule q --at 9:00-10:00", "not a span"},
    {"configure q --rate '100 per minute'", "100/min"},
    {"pause a ''", "a queue's name must have"},
    {"history --since tomorrow", "still to come"},
    {"reschedule q a --after 2 hours", "write --after '2 hours'"},
    {"cancel q --name my job", "write --name 'my job'"},
    {"sleep --until tomorrow 9am", "write --until 'tomorrow 9am'"},
    {"work q --lease 5 min -- true", "write --lease '5 min'"},
    {"run --after 2 hours -- true", "write --after '2 hours'"},
    {"run --at tomorrow 9am true", "write --at 'tomorrow 9am'"},
    {"next '0 3 * * ? *'", "0 3 * * *"},
};

TEST_EACH(a_slip_is_refused_before_any_daemon_is_sought, slips) {
    shell_fails(text_format("tqctl %s", slips[_i].arguments), 2, slips[_i].expected);
}

static const Line namings[] = {
    {"q hours 30 --after 2", "30,hours"},
    {"q --after 1h backup", "backup"},
    {"q --after 1h a b", "a,b"},
    {"q --after 90 db1", "db1"},
    {"q --after 0 now-or-never", "now-or-never"},
    {"q --after 1h 1234567", "1234567"},
    {"q --at 14:30 nightly", "nightly"},
    {"q --cron @daily nightly", "nightly"},
    {"--after 60 q job", "job"},
    {"--after 1h -- q env", "env"},
    {"q --after 1h -- -x 2", "-x,2"},
    {"q --after 1h --name=--keep", "--keep"},
    {"q a --delay 1h --payload x", "a"},
    {"q a -dx --at 2030", "a"},
    {"q --after -5 --name late", "late"},
};

TEST_EACH(a_name_that_is_no_slip_is_taken, namings) {
    test_daemon();
    assert_output(
        text_format("tqctl -q schedule %s; tqctl list q --json | jq -r .name | sort | paste -sd,",
                    namings[_i].arguments),
        namings[_i].expected);
}

TEST(a_file_of_names_is_read_however_it_was_saved) {
    test_daemon();
    assert_output(
        "printf '\\xef\\xbb\\xbfa b  \\r\\n\\r\\n\\tc\\t\\n d\\xc2\\xa0' > names;"
        "tqctl -q schedule q --names names --after 1h; tqctl list --json | jq .name | sort;"
        "tqctl cancel q --names names",
        "\"a b\"\n\"c\"\n\"d\"\nCancelled 3 timers.");
}

TEST(a_time_that_is_past_says_how_long_ago_it_was) {
    test_daemon();
    assert_contains(shell("tqctl schedule q --at '2020-01-15 09:00' 2> /dev/null"), " ago).");
    assert_contains(shell("tqctl sleep --until '1999-01-15 09:00' 2>&1"),
                    " ago, so it is due at once");
    assert_output("tqctl list --json | jq -r .state", "ready");
}

TEST(four_digits_are_a_time_of_day) {
    test_daemon();
    assert_contains(shell("tqctl schedule q --at 1430"), " 14:30:00 +00:00 (in ");
}

TEST(the_confirmation_names_the_zone_of_its_time) {
    test_daemon();
    assert_contains(shell("tqctl schedule q --cron '30 2 * * *' --tz asia/tokyo"),
                    " 02:30:00 +09:00 Asia/Tokyo (in ");
    assert_contains(
        shell("TZ=Europe/Berlin tqctl schedule q --cron 'CRON_TZ=Asia/Tokyo 30 2 * * *'"),
        " 02:30:00 +09:00 Asia/Tokyo (in ");
    assert_contains(shell("tqctl next 'CRON_TZ=Asia/Tokyo 30 2 * * *'"), " 02:30:00 +09:00 ");
}

/* The last two are the two passes of 02:30 in Berlin. */
static const char *const instants[] = {"2100-07-01T12:00:00Z", "2100-10-31T00:30:00Z",
                                       "2100-10-31T01:30:00Z"};

TEST_EACH(a_printed_time_is_read_back, instants) {
    test_daemon();
    assert_output(
        text_format(
            "export TZ=Europe/Berlin; again() { tqctl -q schedule r --at \"$1\"; };"
            "again \"$(tqctl schedule q a --at %s --tz Asia/Tokyo | sed 's/.* for //; s/ (.*//')\";"
            "again \"$(tqctl list q -q | sed '1d; s/  .*//')\";"
            "again \"$(tqctl show q a | sed -n 's/ *Due: \\(.*\\) (.*/\\1/p')\";"
            "tqctl list --json | jq .due_us | uniq -c | awk '{ print $1 }'",
            instants[_i]),
        "4");
}

TEST(printed_periods_schedules_and_owners_are_read_back) {
    test_daemon();
    shell("cell() { tqctl list -q --name $1 | sed 1d | awk -F '  +' \"{ print \\$$2 }\"; };"
          "tqctl schedule q a --every 90061.5; tqctl schedule q b --cron '0 9 * * mon' --tz "
          "Asia/Tokyo;"
          "tqctl schedule q c --group $(id -g) --after 2h;"
          "tqctl schedule r x --every \"$(cell a 7)\" --after \"$(cell c 2)\";"
          "tqctl schedule r y --cron \"$(cell b 7)\"; tqctl cancel q c --group \"$(cell c 4)\"");
    assert_json(shell_json("tqctl show r x --json"), "{'every_us':90061500000}");
    assert_output("tqctl show r y --json | jq .due_us",
                  shell("tqctl show q b --json | jq .due_us"));
    shell_fails("tqctl show c", 4, "no such timer");
}

TEST(a_past_time_that_gives_a_phase_is_not_called_due) {
    test_daemon();
    const char *declare = "tqctl schedule q a --every 3650d --at '2020-01-15 09:00' 2>&1";
    shell(text_format("%s; tqctl take q --count 1", declare));
    const char *again = shell(declare);
    assert_contains(again, "Kept timer");
    assert_lacks(again, "due at once");
}

TEST(a_pattern_in_place_of_a_name_points_to_prefix) {
    test_daemon();
    assert_contains(shell("tqctl schedule q a:1 --after 1h; tqctl cancel q 'a:*' 2>&1"),
                    "--prefix");
}
