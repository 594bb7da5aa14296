/* take. */
#include <signal.h>

#include "tqctl/shell.h"

#define STATES "tqctl list q --json | jq -r '\"\\(.state):\\(.attempts // 0)\"' | sort -u | xargs"
#define COUNT_IN_STATS(field) "tqctl stats --json | jq " field

static void schedule_now(const char *arguments) {
    test_daemon();
    shell(text_format("tqctl schedule q %s --after 0", arguments));
}

static const char *const prefetches[] = {"1", "2", "128"};

TEST_EACH(count_takes_no_delivery_too_many, prefetches) {
    schedule_now("a b c d e");
    assert_output(text_format("tqctl take q --count 3 --prefetch %s | wc -l", prefetches[_i]), "3");
    assert_output(STATES, "ready:0");
    assert_json(shell_json("tqctl stats --json"), "{'acked':3,'timers':2}");
}

TEST(each_expiry_is_printed) {
    schedule_now("tea --data-json '{\"cups\": 2}'");
    const char *line = shell("tqctl take q --count 1");
    assert_contains(line, "name=tea");
    assert_contains(line, "data={\"cups\": 2}");
    schedule_now("tea --data $(printf %020000d 0)");
    assert_output("tqctl take q --count 1 --json | jq '.data | length'", "20000");
}

TEST(what_could_not_be_printed_goes_back_with_no_attempt_counted) {
    schedule_now("$(seq 200) --max-attempts 1");
    shell_fails("tqctl take q > /dev/full", 1, "No space left");
    shell_fails("tqctl take q >&-", 1, "cannot write");
    assert_output(STATES, "ready:0");
    assert_output(COUNT_IN_STATS(".timers"), "200");
}

static const int stops[] = {SIGTERM, SIGINT, SIGHUP};

TEST_EACH(a_signal_ends_it_behind_a_full_pipe_and_nothing_is_lost, stops) {
    schedule_now("$(seq 500) --max-attempts 1 --data $(printf %01000d 0)");
    shell("mkfifo pipe");
    Process *reader =
        shell_start("exec < pipe; until [ -e go ]; do sleep 0.01; done; jq .name | wc -l");
    Process *taker = shell_start("exec env --default-signal tqctl take q --json > pipe");
    await_output(COUNT_IN_STATS("'.acked > 0 and .queues[0].leased == 128'"), "true");
    ck_assert_int_eq(process_stop(taker, stops[_i])->status, 0);
    assert_output(STATES, "ready:0");
    shell("touch go");
    ck_assert_str_eq(process_wait(reader)->out,
                     text_format("%s\n", shell(COUNT_IN_STATS("'500 - .timers'"))));
}

TEST(it_goes_on_after_the_daemon_was_killed) {
    schedule_now("a");
    Process *taker = shell_start("exec tqctl take q --count 2");
    await_output(COUNT_IN_STATS(".acked"), "1");
    tqd_kill(test_daemon());
    tqd_resume(test_daemon());
    schedule_now("b");
    ck_assert_int_eq(process_wait(taker)->status, 0);
    assert_contains(taker->err, "reconnected");
}

TEST(a_mistyped_queue_gets_a_hint_before_the_wait) {
    test_daemon();
    shell("tqctl schedule nightly --after 1h");
    Process *taker = shell_start("exec tqctl take nigthly --count 1");
    AWAIT(strstr(process_err(taker), "did you mean \"nightly\""));
    shell("tqctl schedule nigthly a --after 0");
    assert_contains(process_wait(taker)->out, "name=a");
}
