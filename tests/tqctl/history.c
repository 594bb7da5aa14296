/* history, and how list, show, stats and top say that something is wrong. */
#include "tqctl/shell.h"

/* Runs the queue's next job, and settles it with this op and these further fields. */
static void settle_next(const char *queue, const char *op, const char *fields) {
    Client *client = client_connect(test_daemon());
    client_ok(client, "{'op':'subscribe','queue':'%s'}", queue);
    long long receipt = field_int(client_event(client), "receipt");
    client_ok(client, "{'op':'unsubscribe','queue':'%s'}", queue);
    client_ok(client, "{'op':'%s','receipt':%lld%s}", op, receipt, fields);
}

static void make_runs(void) {
    test_daemon();
    shell("tqctl schedule mail first --after 0");
    settle_next("mail", "ack", quoted(",'result':'one\\ntwo\\u001b\\n'"));
    shell("tqctl schedule nightly backup --cron '0 0 1 1 *'; tqctl trigger nightly backup");
    settle_next("nightly", "fail", quoted(",'reason':'disk full'"));
    shell("tqctl schedule mail second --after 0");
    settle_next("mail", "fail", quoted(",'reason':'bounced'"));
}

static const struct {
    const char *arguments;
    const char *runs;
} queries[] = {
    {"", "mail/second nightly/backup mail/first"},
    {"mail", "mail/second mail/first"},
    {"mail first", "mail/first"},
    {"backup", "nightly/backup"},
    {"--name first", "mail/first"},
    {"--failed", "mail/second nightly/backup"},
    {"--outcome ACKED", "mail/first"},
    {"--since 1h", "mail/second nightly/backup mail/first"},
    {"--since $(tqctl history backup --json | jq -r .ended_us | sed 's/......$/.&/')",
     "mail/second nightly/backup"},
    {"--since now", ""},
    {"-n 2", "mail/second nightly/backup"},
    {"--group $(id -g)", ""},
};

TEST_EACH(runs_are_chosen_and_come_newest_first, queries) {
    make_runs();
    assert_output(text_format("tqctl history %s --json | jq -r '.queue + \"/\" + .name' | xargs",
                              queries[_i].arguments),
                  queries[_i].runs);
}

TEST(the_table_has_the_last_line_of_a_result_and_the_full_form_all) {
    make_runs();
    assert_contains(shell("tqctl history mail first | tr -s ' '"), " acked 1 two\\x1b\n");
    assert_contains(shell("tqctl history mail first --full | tr -s ' '"),
                    "Result: one\n two\\x1b\n");
}

TEST(a_long_history_is_read_across_pages) {
    test_daemon();
    assert_output(
        "tqctl -q configure q --history 5000; seq 2500 | tqctl -q schedule q --names - --after 0;"
        "tqctl take q -n 2500 > /dev/null; tqctl history q -n 9999 --json | jq .name | sort -u | "
        "wc -l",
        "2500");
    assert_output("tqctl history q --since yesterday --json | wc -l", "2500");
}

TEST(a_job_for_each_boot_is_listed_without_a_time) {
    test_daemon();
    const char *list = shell("echo '@reboot true' | tqctl -q crontab - > /dev/null; tqctl list");
    assert_contains(list, "at boot");
    assert_lacks(list, "2199");
}

TEST(a_queue_that_has_emptied_keeps_its_history_in_sight) {
    test_daemon();
    shell("tqctl schedule q a --after 0; tqctl take q --count 1");
    assert_output("tqctl history --json | jq -r .name; tqctl history a --json | jq -r .queue",
                  "a\nq");
    assert_contains(shell("tqctl stats | tail -1"), " acked ");
    assert_output("tqctl stats --json | jq -c .queues", "[]");
}

TEST(a_stored_command_is_shown_as_a_command_line) {
    test_daemon();
    shell("tqctl run --after 0 -- echo 'a b'");
    assert_contains(shell("tqctl list"), "  echo 'a b'");
    assert_contains(shell("tqctl show commands"), "Command: echo 'a b'");
    settle_next("commands", "ack", quoted(",'result':'$ echo hello\\nhello\\n'"));
    assert_contains(shell("tqctl history | tr -s ' '"), " echo hello hello\n");
}

TEST(a_failing_repeating_job_shows_everywhere) {
    make_runs();
    assert_output("tqctl list --failed --json | jq -r .name | xargs", "second backup");
    const char *list = shell("tqctl list nightly | tr -s ' '");
    assert_contains(list, " ago failing (1 in a row) disk full\n");
    assert_contains(list, "Queue nightly: 1 failing.");
    assert_contains(shell("tqctl show backup"), "Last outcome: failed\n");
    assert_contains(shell("tqctl stats"), "queues: 1 failing, 1 failed\n");
    assert_contains(shell("tqctl top"), "queues: 1 failing, 1 failed\n");
    const char *metrics = shell("tqctl stats --prometheus | sed 's/,uid=\"[0-9]*\"//'");
    assert_contains(metrics, "tqd_queue_failing{queue=\"nightly\"} 1\n");
    assert_contains(metrics, "tqd_failed_total 2\n");
    assert_contains(metrics, "_timestamp_seconds{queue=\"nightly\",outcome=\"failed\"} 1");
    assert_output("tqctl cancel nightly --failed", "Cancelled 0 timers.");
}

TEST(trigger_runs_the_failing_jobs_that_reschedule_leaves_out) {
    make_runs();
    assert_contains(shell("tqctl reschedule nightly --failed --after 0 2>&1"), "tqctl trigger");
    assert_output(
        "tqctl schedule nightly well --cron '0 0 1 1 *' -q; tqctl trigger nightly --failed;"
        "tqctl trigger mail --failed",
        "Triggered 1 timer.\nTriggered 1 timer.");
    assert_contains(shell("tqctl take nightly --count 1"), "name=backup");
}

TEST(paused_queues_and_jobs_without_a_worker_are_marked) {
    test_daemon();
    assert_contains(shell("tqctl schedule well --after 1h; tqctl stats"), "queues: ok\n");
    shell("tqctl schedule held a --after 0; tqctl pause held; tqctl schedule alone b --after 0");
    assert_contains(shell("tqctl show a"), "Problem: queue paused");
    assert_contains(shell("tqctl show b"), "Problem: overdue with no worker");
    assert_lacks(shell("tqctl list well"), "PROBLEM");
    assert_contains(shell("tqctl stats"), "queues: 1 queue paused, 1 overdue with no worker\n");
    assert_output("tqctl stats --prometheus | awk -F '[{\"]|} ' "
                  "'/^tqd_queue_(paused|overdue|oldest)/ && $NF > 0 { print $1, $3 }'",
                  "tqd_queue_paused held\ntqd_queue_overdue alone\n"
                  "tqd_queue_oldest_ready_seconds alone\ntqd_queue_oldest_ready_seconds held");
}

TEST(a_run_that_outlasts_its_next_expiry_is_marked) {
    client_ok(client_connect(test_daemon()), "{'op':'subscribe','queue':'q'}");
    shell("tqctl schedule q slow --every 20ms");
    await_output("tqctl list | grep -c overrunning", "1");
}
