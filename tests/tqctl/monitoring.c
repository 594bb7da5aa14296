/* stats and top. */
#include <stdio.h>
#include <termios.h>

#include "tqctl/shell.h"

static void make_activity(void) {
    test_daemon();
    shell("tqctl schedule mail a b c --after 0; tqctl take mail --count 2;"
          "tqctl schedule mail soon --after 1h; tqctl schedule 'o\"d\\d' later --after 2h");
}

TEST(stats_shows_counters_and_queues) {
    make_activity();
    const char *shown = shell("tqctl stats | tr -s ' '");
    assert_contains(shown, "timers: 3\n");
    assert_contains(shown, "acked: 2\n");
    assert_contains(shown, " 2 1 1 0 0 0 ");
    assert_json(shell_json("tqctl stats --json"), "{'timers':3,'acked':2}");
}

TEST(metrics_agree_with_the_daemon_and_quote_names) {
    make_activity();
    const char *metrics = shell("tqctl stats --prometheus | sed 's/,uid=\"[0-9]*\"//'");
    assert_contains(metrics, "# TYPE tqd_acked_total counter\ntqd_acked_total 2\n");
    assert_contains(metrics, "tqd_queue_timers{queue=\"mail\",state=\"ready\"} 1\n");
    assert_contains(metrics, "tqd_queue_timers{queue=\"o\\\"d\\\\d\",state=\"pending\"} 1\n");
    const char *count = shell("tqctl stats --json | jq .lateness.count");
    ck_assert_str_ne(count, "0");
    assert_contains(metrics, text_format("tqd_lateness_seconds_bucket{le=\"+Inf\"} %s\n", count));
    shell("tqctl stats --prometheus | awk '/_bucket/ { print $2 }' | sort -nc");
}

TEST(top_prints_one_view_without_a_terminal) {
    make_activity();
    const char *view = shell("tqctl top");
    for (const char *const *part = STRINGS("/s scheduled", "SUBSCRIBERS", "in 1h", "LATENESS", "#");
         *part; part++)
        assert_contains(view, *part);
    assert_lacks(view, "\033");
    ck_assert(strstr(view, "soon") < strstr(view, "later"));
    assert_output("tqctl top --json --count 2 --interval 10ms | jq .timers | xargs", "3 3");
}

static bool echoes(const Terminal *terminal) {
    struct termios modes;
    ck_assert_int_eq(tcgetattr(terminal->fd, &modes), 0);
    return modes.c_lflag & ECHO;
}

static const char *const ways_out[] = {"q", "\003"};

TEST_EACH(top_follows_changes_and_gives_the_terminal_back, ways_out) {
    make_activity();
    Terminal *terminal = terminal_start("exec tqctl top --interval 50ms");
    terminal_await(terminal, "soon");
    ck_assert(!echoes(terminal));
    shell("tqctl schedule mail newcomer --after 30min");
    terminal_await(terminal, "newcomer");
    dprintf(terminal->fd, "%s", ways_out[_i]);
    terminal_await(terminal, "\033[?1049l");
    AWAIT(echoes(terminal));
    terminal_finish(terminal, 0);
}

TEST(top_gives_the_terminal_back_before_it_reports_a_failure) {
    make_activity();
    Terminal *terminal = terminal_start("exec tqctl top --interval 50ms");
    terminal_await(terminal, "soon");
    tqd_kill(test_daemon());
    assert_contains(terminal_finish(terminal, 3), "\033[?1049ltqctl: the connection");
}
