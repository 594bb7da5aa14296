/*
 * Runs the commands of docs/recipes.md as they stand there. The programs that the workers call are
 * stand-ins that note their arguments and input. Where a recipe waits for minutes, the test checks
 * the deadline and then brings it forward.
 */
#include <signal.h>

#include "tqctl/shell.h"

#define BLOCK_START "```sh\n"
#define BLOCKS_ON_THE_PAGE 25

static const char *page(void) {
    return file_read(source_path("docs/recipes.md"));
}

/* The script in that block, counted from 1, of the section whose heading starts so. */
static const char *block(const char *heading, int number) {
    const char *at = strstr(page(), text_format("\n## %s", heading));
    REQUIRE(at, "no recipe \"%s\"", heading);
    const char *next_section = strstr(at + 1, "\n## ");
    while (number-- > 0) {
        at = strstr(at, BLOCK_START);
        REQUIRE(at && (!next_section || at < next_section), "\"%s\" has too few blocks", heading);
        at += strlen(BLOCK_START);
    }
    return text_format("%.*s", (int)(strstr(at, "```") - at), at);
}

static void assert_due_in(const char *queue, int64_t start_us, int64_t seconds) {
    Json *timer = shell_json(text_format("tqctl list %s --limit 1 --json", queue));
    int64_t scheduled_us = field_int(timer, "due_us") - seconds * 1000000;
    ck_assert_int_ge(scheduled_us, start_us);
    ck_assert_int_le(scheduled_us, wall_us());
}

static void set_timer(const char *heading, const char *queue, int64_t seconds) {
    test_daemon();
    int64_t start = wall_us();
    shell(block(heading, 1));
    assert_due_in(queue, start, seconds);
}

static void make_stand_ins(void) {
    shell(
        "for name in curl logger make backup charge migrate; do"
        " printf '#!/bin/sh\\necho \"${0##*/}\" \"$@\" $(cat) >> calls\\n' > $name; chmod +x $name;"
        "done");
}

static void assert_worker_calls(const char *heading, const char *queue, const char *call) {
    make_stand_ins();
    Process *worker = shell_start(text_format("PATH=$PWD:$PATH; exec %s", block(heading, 2)));
    shell(text_format("tqctl reschedule %s --all --after 0", queue));
    await_output("tqctl stats --json | jq .acked", "1");
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
    assert_output("cat calls", call);
}

TEST(no_block_has_been_added_without_a_test) {
    int count = 0;
    for (const char *at = page(); (at = strstr(at + 1, BLOCK_START));)
        count++;
    ck_assert_int_eq(count, BLOCKS_ON_THE_PAGE);
}

TEST(webhook) {
    set_timer("Retry a webhook", "webhooks", 15 * 60);
    assert_worker_calls("Retry a webhook", "webhooks",
                        "curl -fsS --json @- https://example.com/hook"
                        " {\"order\":42,\"status\":\"paid\"}");
}

TEST(limits) {
    test_daemon();
    shell(block("Retry a webhook", 3));
    assert_json(shell_json("tqctl configure webhooks --json"),
                "{'concurrency':4,'rate':100,'per_us':60000000}");
}

TEST(unique_job) {
    test_daemon();
    shell(block("Run a job once", 1));
    shell("tqctl take invoices --count 1");
    assert_contains(shell(block("Run a job once", 1)), "Kept");
    assert_output("tqctl list --json", "");
}

TEST(chain) {
    test_daemon();
    shell(block("Chain", 1));
    assert_worker_calls("Chain", "charge", "charge");
    assert_output("tqctl list --json | jq -r '.queue, .name' | xargs", "ship order:42");
}

TEST(maintenance) {
    test_daemon();
    make_stand_ins();
    shell("tqctl schedule mail --after 0; echo 'tqctl configure mail --json | jq .paused >> calls' "
          ">> migrate");
    shell(text_format("exec < /dev/null; %s", block("Pause", 1)));
    assert_output("cat calls; tqctl configure mail --json | jq .paused", "migrate\ntrue\nfalse");
}

TEST(heartbeat) {
    for (int beat = 0; beat < 3; beat++)
        set_timer("Alert", "alerts", 90);
    assert_worker_calls("Alert", "alerts", "logger -p user.crit db1 has gone silent");
}

TEST(debounce) {
    for (int change = 0; change < 3; change++)
        set_timer("Debounce", "builds", 30);
    assert_worker_calls("Debounce", "builds", "make site");
}

TEST(nightly_job) {
    test_daemon();
    shell(block("Run a job at", 1));
    assert_output("tqctl list --json | jq .due_us",
                  shell("tqctl next '30 2 * * *' --tz Europe/Berlin --json | jq .times_us[0]"));
    assert_worker_calls("Run a job at", "nightly", "backup");
    assert_contains(shell(block("Run a job at", 3)), "2027-03-28 03:00:00 +02:00");
    assert_contains(shell(block("Run a job at", 1)), "Kept");
    assert_contains(shell(block("Run a job at", 4)), "acked");
}

TEST(sessions) {
    set_timer("Time out", "sessions", 30 * 60);
    assert_output(block("Time out", 2), "Rescheduled 1 timer.\nCancelled 1 timer.");
    assert_output("tqctl stats --json | jq .timers", "99999");
    Process *reader = shell_start(block("Time out", 3));
    shell("tqctl reschedule sessions session:1 session:100000 --after 0");
    AWAIT(strcmp(process_out(reader), "session:1\nsession:100000\n") == 0);
}

TEST(failed_jobs) {
    test_daemon();
    shell("tqctl schedule webhooks --after 0 --max-attempts 1; tqctl work webhooks -n1 -- false");
    assert_contains(shell(block("Find what is wrong", 1)), "exit status 1");
    await_output("tqctl list --json | jq -r .state", "ready");
    Process *watcher = shell_start(text_format("exec %s", block("Find what is wrong", 3)));
    AWAIT(strstr(process_err(watcher), "watching"));
    shell("tqctl take webhooks --count 1");
    AWAIT(strstr(process_out(watcher), "acked"));
}

TEST(failing_nightly_jobs) {
    test_daemon();
    shell("tqctl schedule nightly backup --cron @yearly --max-attempts 1;"
          "tqctl trigger nightly backup; tqctl work nightly -n1 -- false");
    assert_contains(shell(block("Find what is wrong", 2)), "Triggered 1 timer.");
}

TEST(shared_queue) {
    test_daemon();
    assert_contains(shell(block("Share a queue", 1)), "data=weekly");
}

TEST(backup) {
    test_daemon();
    shell("tqctl schedule q a b --after 1h");
    shell(block("Back up", 1));
    shell("tqctl cancel q --all");
    assert_output(block("Back up", 2), "Imported 2 timers.");
}

TEST(prometheus) {
    test_daemon();
    shell(block("Feed Prometheus", 1));
    assert_output("grep ^tqd_timers tqd.prom", "tqd_timers 0");
}
