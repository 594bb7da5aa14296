/* sleep, tick and raw. */
#include <signal.h>

#include "tqctl/shell.h"

TEST(sleep_is_silent_and_never_short) {
    test_daemon();
    int64_t start = elapsed_us();
    assert_output("tqctl sleep 100ms 50ms 2>&1", "");
    ck_assert_int_ge(elapsed_us() - start, 150000);

    int64_t end = wall_us() + 200000;
    Json *event = shell_json(text_format("tqctl sleep --json --until %lld.%06lld",
                                         (long long)end / 1000000, (long long)end % 1000000));
    ck_assert_int_eq(field_int(event, "due_us"), end);
    ck_assert_int_ge(wall_us(), end);
}

TEST(sleep_draws_a_bar_on_a_terminal) {
    test_daemon();
    Terminal *terminal = terminal_start("exec tqctl sleep 1h");
    terminal_await(terminal, "-]   0%  1h left");
    kill(terminal->process->pid, SIGINT);
    terminal_finish(terminal, 128 + SIGINT);
}

TEST(sleep_fails_when_its_timer_is_lost) {
    Tqd *tqd = test_daemon();
    Process *sleeper = shell_start("exec tqctl sleep 1h");
    await_output("tqctl stats --json | jq .timers", "1");
    tqd_kill(tqd);
    ck_assert_int_eq(process_wait(sleeper)->status, 3);
    assert_contains(sleeper->err, "was lost");
}

TEST(tick_prints_a_line_for_each_expiry_without_drift) {
    test_daemon();
    assert_output("tqctl tick 10ms --count 5 | wc -l", "5");
    assert_output("tqctl tick 10ms -n 5 --json | jq '.due_us % 10000' | uniq | wc -l", "1");
}

TEST(tick_does_not_hold_lines_back_from_a_pipe) {
    test_daemon();
    assert_output("read -r line < <(tqctl tick 1s); echo \"$line\" | grep -c late=", "1");
}

TEST(raw_prints_replies_and_waits_for_events) {
    test_daemon();
    assert_output(
        "printf '{\"op\":\"ping\"}\\r\\n\\nnonsense\\n{\"op\":\"schedule\",\"after\":0.05}' |"
        "tqctl raw | jq -r '.event // .error // .ok' | xargs",
        "true bad_json true expired");
    assert_output("tqctl raw '{\"op\":\"ping\",\"tag\":1}' | jq .tag", "1");
    assert_output("{ head -c 3000000 /dev/zero | tr '\\0' x; echo; echo '{\"op\":\"ping\"}'; } |"
                  "tqctl raw | jq -r '.error // .ok' | xargs",
                  "too_large true");
}

TEST(raw_answers_while_its_input_is_still_open) {
    test_daemon();
    assert_output("coproc tqctl raw; echo '{\"op\":\"ping\"}' >&${COPROC[1]};"
                  "read -r reply <&${COPROC[0]}; echo $reply",
                  "{\"ok\":true}");
}
