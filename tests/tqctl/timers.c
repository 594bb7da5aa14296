/* schedule, cancel, reschedule, list and show. */
#include "tqctl/shell.h"

#define NAMES "tqctl list q --json | jq -r .name | xargs"

static void schedule_four(void) {
    test_daemon();
    shell("tqctl -q schedule q b:1 --after 3h; tqctl -q schedule q a:1 --after 1h;"
          "tqctl -q schedule q a:2 --after 2h; tqctl -q schedule q dead --after 0 --max-attempts 1;"
          "tqctl -q work q --count 1 -- false; tqctl -q schedule other a:1 --after 1h");
}

TEST(each_option_reaches_its_field) {
    test_daemon();
    shell("tqctl schedule q --name n --at 2100-01-01 --every=1h30m --count 3 --until 2101-01-01"
          " --slack 1s --jitter 1us --max_late 5min --max-attempts 7 --no-durable --data 42");
    assert_json(shell_json("tqctl show q n --json"),
                "{'due_us':4102444800000000,'every_us':5400000000,'count':3,"
                "'until_us':4133980800000000,'slack_us':1000000,'jitter_us':1,"
                "'max_late_us':300000000,'max_attempts':7,'durable':false,'data':'42'}");
    const char *shown = shell("tqctl show q n");
    assert_contains(shown, "Due: Fri 2100-01-01 00:00:00 +00:00 (in ");
    assert_contains(shown, "Every: 1h 30min\n");
}

TEST(durable_takes_a_value_or_none) {
    test_daemon();
    assert_output(
        "tqctl -q schedule q a --after 1h --durable false;"
        "tqctl -q schedule q b --after 2h --durable=NO;"
        "tqctl -q schedule q --after 3h --durable c; tqctl list --json | jq .durable | xargs",
        "false false true");
}

TEST(payloads_go_as_they_are) {
    test_daemon();
    const char *json =
        "{\"n\": 1.10, \"big\":123456789012345678901234567890,\"s\":\"\\ud836\\udc00\"}";
    assert_contains(
        shell(text_format("tqctl -q schedule q --after 1h --data-json '%s'; tqctl list --json",
                          json)),
        json);
    assert_json(
        shell_json("tqctl -q schedule r --after 1h --data '--x \"y\"'; tqctl list r --json"),
        "{'data':'--x \\'y\\''}");
    assert_json(
        shell_json("printf '\\xef\\xbb\\xbf[1,\\r\\n2]\\r\\n' |"
                   "tqctl -q schedule s --after 1h --data-json-file -; tqctl list s --json"),
        "{'data':[1,2]}");
}

TEST(a_name_is_replaced_or_kept) {
    test_daemon();
    assert_contains(shell("tqctl schedule q a --after 1h"), "(in 1h).");
    assert_contains(shell("tqctl schedule q a --after 2h"), "(in 2h); it replaced");
    const char *kept = shell("tqctl schedule q a --after 3h --keep");
    assert_contains(kept, "Kept timer ");
    assert_contains(kept, "(in 2h).");
    assert_output("tqctl schedule q a b --after 3h --if-exists KEEP",
                  "Scheduled 1 timer, and kept 1.");
}

TEST(a_refusal_gives_the_reason_of_the_daemon) {
    test_daemon();
    shell_fails("tqctl schedule q --cron '0 0 31 4 *'", 1, "(bad_request)");
    shell_fails("tqctl take ''", 1, "(bad_request)");
}

TEST(many_names_are_all_checked_before_any_is_scheduled) {
    test_daemon();
    shell_fails("{ seq 2000; printf 'a\\tb\\n'; } | tqctl schedule q --names - --after 1h", 1,
                "line 2001");
    assert_output("tqctl list", "0 timers listed.");
    assert_output("seq 2000 | sed 's/$/\\r/' | tqctl schedule q --names - --after 1h",
                  "Scheduled 2000 timers.");
    assert_output("tqctl schedule q --names /dev/null --after 1h", "Scheduled 0 timers.");
    assert_output("seq 1500 | tqctl cancel q --names -", "Cancelled 1500 timers.");
    assert_output("tqctl reschedule q --all --after 2h", "Rescheduled 500 timers.");
}

typedef struct Choice {
    const char *arguments;
    const char *left;
} Choice;

static const Choice choices[] = {
    {"a:1", "dead a:2 b:1"},
    {"a:1 b:1", "dead a:2"},
    {"--name a:1 --name=a:2", "dead b:1"},
    {"--id $(tqctl show q b:1 --json | jq .id)", "dead a:1 a:2"},
    {"--prefix a:", "dead b:1"},
    {"--failed", "a:1 a:2 b:1"},
    {"--state FAILED", "a:1 a:2 b:1"},
    {"--state pending", "dead"},
    {"--failed --prefix a:", "dead a:1 a:2 b:1"},
    {"a:1 dead --failed", "a:1 a:2 b:1"},
    {"unknown", "dead a:1 a:2 b:1"},
    {"--all", ""},
};

TEST_EACH(cancel_ends_only_the_chosen, choices) {
    schedule_four();
    shell(text_format("tqctl cancel q %s", choices[_i].arguments));
    assert_output(NAMES, choices[_i].left);
    assert_output("tqctl list other --json | wc -l", "1");
}

TEST(reschedule_moves_the_chosen) {
    schedule_four();
    assert_json(shell_json("tqctl reschedule q a:1 --after 4h --json"), "{'rescheduled':1}");
    assert_output("tqctl reschedule q --failed --after 5h", "Rescheduled 1 timer.");
    assert_output("tqctl reschedule q --prefix b --at 2100-01-01", "Rescheduled 1 timer.");
    assert_output(NAMES, "a:2 a:1 dead b:1");
    shell_fails("tqctl reschedule q unknown --after 1", 4, "no such timer");
    shell_fails("tqctl reschedule q 7 --after 1", 4, "use --id");
}

TEST(show_finds_a_timer_however_it_is_named) {
    schedule_four();
    assert_output("id=$(tqctl show q --name dead --json | jq .id);"
                  "for words in 'q dead' dead $id \"q $id\" \"--id $id\" 'q --failed'; do"
                  " tqctl show $words | grep Reason; done | uniq -c | xargs",
                  "6 Reason: exit status 1");
    shell_fails("tqctl show q unknown", 4, "no such timer");
}

TEST(list_is_soonest_first_across_pages) {
    test_daemon();
    shell("seq 20000 | awk '{ printf \"{\\\"op\\\":\\\"schedule\\\",\\\"queue\\\":\\\"q\\\","
          "\\\"durable\\\":false,\\\"at\\\":41%08d}\\n\", $1 * 7919 % 20011 }' | tqctl raw > "
          "/dev/null");
    assert_output("tqctl list --json | jq .due_us > due; sort -c due; uniq due | wc -l", "20000");
    assert_output("tqctl list --limit 1 --json | jq .due_us", "4100000001000000");
    assert_contains(on_terminal("tqctl export > all"), "\rRead 1024 timers");
    assert_contains(on_terminal("tqctl import all"), "%  Checked 1024 of 20000 timers");
}

TEST(a_table_is_aligned_also_around_wide_characters) {
    test_daemon();
    assert_output("tqctl -q schedule q 日本語 --at 2100-01-01 --data x;"
                  "tqctl -q schedule q tea --at 2100-01-02 --data y; tqctl list -q |"
                  "while read -r line; do line=${line%DATA}; echo \"${line%[xy]}|\" | wc -L; done |"
                  "uniq -c | awk '{ print $1 }'",
                  "3");
}

TEST(colour_is_for_terminals_that_want_it) {
    schedule_four();
    assert_contains(on_terminal("tqctl list"), "\033[31mfailed");
    const char *plain =
        on_terminal("NO_COLOR=1 tqctl list; TERM=dumb tqctl stats; tqctl list | cat");
    assert_lacks(plain, "\033");
}

TEST(a_payload_cannot_drive_the_terminal) {
    test_daemon();
    shell("tqctl -q schedule q $'a\\u202eb' --after 0 --data $'\\e]0;x\\a\\u009b2J\\r\\n\\x7f'");
    const char *shown = on_terminal("export NO_COLOR=1; tqctl list; tqctl show q; tqctl export;"
                                    "tqctl list --json; tqctl take q --count 1");
    assert_contains(shown, "\\x1b]0;x\\x07\\u009b2J\\x0d\\n\\x7f");
    assert_contains(shown, "\"a\\u202eb\"");
    for (const char *const *bytes = STRINGS("\033", "\a", "\x7f", "\xc2\x9b", "\xe2\x80\xae");
         *bytes; bytes++)
        assert_lacks(shown, *bytes);
}

TEST(names_that_outgrow_the_quota_are_counted_as_far_as_they_were_set) {
    tqd_start(.socket = work_path("tqd.sock"), .args = STRINGS("--user-memory", "1M"));
    shell_fails(
        "seq 50001 | tqctl schedule q --names - --after 1h 2> said || { cat said >&2; exit 1; }", 1,
        "quota_exceeded");
    assert_output("grep 'only the first' said | grep -Eo '[0-9]+' | jq -s add",
                  shell("tqctl stats --json | jq .timers"));
}

TEST(many_names_are_each_set_once_and_their_replies_come_in_order) {
    test_daemon();
    assert_output("seq 30000 | tqctl schedule q --names - --after 1h --json |"
                  "jq -sc '[.[].ids[]] | [length, . == unique]'",
                  "[30000,true]");
}
