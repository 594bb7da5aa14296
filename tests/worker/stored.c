/* `tqctl run` and `tqctl runner`. */
#include <signal.h>

#include "worker/jobs.h"

#define RUN "tqctl run -q --after 0 "
#define RUN_ONE "tqctl runner -n1"

TEST(a_command_runs_where_and_as_it_was_stored) {
    test_daemon();
    shell("mkdir -p 'a folder/bin'; cd 'a folder';"
          "printf '#!/bin/sh\\necho \"$PWD|$TZ|$LC_TIME|${LANGUAGE-}|$(umask)|$#|$1\"' > bin/show;"
          "chmod +x bin/show; umask 027; unset LANGUAGE;"
          "PATH=$PWD/bin:$PATH TZ=Asia/Tokyo LC_TIME=C " RUN "show '$HOME; *' ''");
    assert_output("LANGUAGE=fr " RUN_ONE " | sed \"s|^$PWD/||\"",
                  "a folder|Asia/Tokyo|C||0027|2|$HOME; *");
}

TEST(other_variables_are_stored_only_on_request) {
    test_daemon();
    shell("SECRET=hush WANTED='a b' " RUN "--env WANTED --env GIVEN=c=d --"
          " sh -c 'echo \"${SECRET-}|$WANTED|$GIVEN|$TQ_QUEUE\"'");
    assert_lacks(shell("tqctl export"), "hush");
    assert_output(RUN_ONE, "|a b|c=d|commands");
}

TEST(a_shell_is_there_on_request) {
    test_daemon();
    assert_output(RUN "--shell 'echo $((1 + 2))' '| tr 3 4';" RUN_ONE, "4");
    assert_output("printf 'echo a\\r\\necho b\\r\\n' | " RUN "--shell;" RUN_ONE, "a\nb");
}

TEST(shell_syntax_without_a_shell_is_pointed_out) {
    test_daemon();
    assert_contains(shell(RUN "echo a '|' wc 2>&1"), "without --shell");
    assert_output(RUN_ONE, "a | wc");
    assert_lacks(shell(RUN "--shell echo a '|' wc 2>&1"), "warning");
}

static const char *const mistakes[][2] = {
    {"tqctl run -- true", "say when"},
    {RUN, "give a command"},
    {RUN "--shell", "the command is empty"},
    {RUN "-- no-such-command", "command not found"},
    {RUN "-- 'echo a > b'", "there is no shell"},
    {RUN "--env NO_SUCH_VARIABLE -- true", "is not in the environment"},
    {RUN "-- echo $'\\xff'", "not UTF-8"},
    {RUN "--timeout 0 -- true", "--timeout"},
    {RUN "--group 0 -- true", "no option --group"},
    {"tqctl runner --group 0", "no option --group"},
    {"tqctl runner --uid 0", "no option --uid"},
};

TEST_EACH(a_mistake_stores_nothing, mistakes) {
    test_daemon();
    shell_fails(mistakes[_i][0], 2, mistakes[_i][1]);
    assert_output("tqctl export", "");
}

TEST(a_command_has_one_attempt_unless_told_otherwise) {
    test_daemon();
    shell(RUN "--name once false;" RUN "--name twice --max-attempts 2 false;" RUN
              "--name final --max-attempts 2 --fail-on 1 false; tqctl runner -n3");
    assert_output("tqctl history commands --json | jq -r '.name + \":\" + .outcome' | sort | xargs",
                  "final:failed once:failed twice:retried");
}

TEST(a_command_has_its_own_timeout) {
    test_daemon();
    shell(RUN "--timeout 50ms sleep 999;" RUN_ONE " --timeout 1h");
    assert_json(shell_json("tqctl history commands --json"), "{'reason':'timed out after 50ms'}");
}

TEST(list_show_history_and_the_log_print_a_command_line) {
    static const char line[] = "echo 'a b' 'it'\\''s' -n";
    test_daemon();
    shell(RUN "--name greet -- echo 'a b' \"it's\" -n");
    assert_contains(shell("tqctl list"), line);
    assert_contains(shell("tqctl show commands greet"), line);
    assert_contains(shell(RUN_ONE " 2>&1"), line);
    assert_contains(shell("tqctl history commands"), line);
}

TEST(a_slow_command_delays_no_other) {
    test_daemon();
    Process *runner = shell_start("exec tqctl runner");
    shell("for n in $(seq 20); do " RUN "--name $n" HELD_JOB "; done");
    await_output("wc -l < started", "20");
    shell("touch go");
    ck_assert_int_eq(process_stop(runner, SIGTERM)->status, 0);
    assert_output("wc -l < finished", "20");
}

TEST(a_missing_runner_is_pointed_out) {
    test_daemon();
    assert_contains(shell("tqctl run --after 1h true 2>&1"), "tqctl runner --socket /");
    assert_contains(shell("echo '@daily true' | tqctl crontab - 2>&1"), "has no runner");
    Process *runner = shell_start("exec tqctl runner");
    await_output("tqctl stats --json | jq '[.queues[].subscribers] | add'", "1");
    assert_output(
        "tqctl run -q --after 1h true 2>&1; echo '@weekly true' | tqctl crontab -q - 2>&1", "");
    ck_assert_int_eq(process_stop(runner, SIGTERM)->status, 0);
}

TEST(a_folder_that_is_gone_fails_the_command) {
    test_daemon();
    shell("mkdir gone; (cd gone;" RUN "touch here); rmdir gone;" RUN_ONE "; [ ! -e here ]");
    assert_contains(shell("tqctl history commands --json | jq .reason"), "cannot enter the folder");
}

static const char *const strangers[] = {
    "\"touch ran\"",
    "{}",
    "{\"argv\":[]}",
    "{\"argv\":[\"touch\",1]}",
    "{\"argv\":[\"touch\",\"ran\\u0000x\"]}",
};

TEST_EACH(another_payload_fails_at_once, strangers) {
    test_daemon();
    shell(text_format("tqctl schedule commands --after 0 --data-json '%s';" RUN_ONE
                      "; [ ! -e ran ]",
                      strangers[_i]));
    assert_json(shell_json("tqctl list commands --json"), "{'state':'failed'}");
}

TEST_AS_ROOT(a_runner_leaves_the_queues_of_groups_and_other_users) {
    test_daemon();
    shell("for owner in '--group 0' '--uid 1001'; do tqctl schedule commands $owner --after 0"
          " --data-json '{\"argv\":[\"echo\",\"theirs\"]}'; done");
    assert_output(RUN "echo mine;" RUN_ONE, "mine");
    assert_output("tqctl list --json | jq -r .state | xargs", "ready ready");
}
