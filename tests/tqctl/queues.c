/* pause, resume, configure, trigger, watch, the rules for names, and hints about queues. */
#include <signal.h>

#include "tqctl/shell.h"

TEST(a_paused_queue_offers_nothing_until_it_is_resumed) {
    test_daemon();
    assert_output("tqctl -q schedule q a --after 0; tqctl pause q", "Paused q.");
    Process *taker = shell_start("exec tqctl take q --count 1");
    await_output("tqctl stats --json | jq '.queues[0] | .subscribers, .ready' | xargs", "1 1");
    assert_output("tqctl list --json | jq -r .state", "ready");
    assert_contains(shell("tqctl resume q"), "Resumed q");
    assert_contains(process_wait(taker)->out, "name=a");
}

TEST(a_mistyped_queue_pauses_and_resumes_nothing) {
    test_daemon();
    const char *paused =
        "tqctl stats --json | jq -r '.queues[] | select(.paused).queue' | sort | xargs";
    shell("tqctl schedule mail --after 1h; tqctl schedule nightly --after 1h");
    shell_fails("tqctl -q pause mail nigthly --wait", 4, "did you mean \"nightly\"");
    assert_output(paused, "");
    shell("tqctl pause mail unheard-of; tqctl pause mail2 --force");
    shell_fails("tqctl resume Mail", 4, "nothing was resumed");
    assert_output(paused, "mail mail2 unheard-of");
}

TEST(pause_can_wait_for_the_running_jobs) {
    Client *client = client_connect(test_daemon());
    shell("tqctl schedule q a --after 0");
    client_ok(client, "{'op':'subscribe','queue':'q'}");
    await_output("tqctl list --json | jq -r .state", "leased");
    Process *pause = shell_start("tqctl pause q --wait; tqctl list --json | jq -r .state");
    AWAIT(strstr(process_out(pause), "1 job is still running"));
    shell("tqctl cancel q a");
    ck_assert_str_eq(process_wait(pause)->out, "Paused q; 1 job is still running.\n");
}

TEST(each_setting_reaches_its_field_and_the_others_stay) {
    test_daemon();
    shell("tqctl configure q --concurrency 3 --rate 10/30s --max-attempts 4;"
          "tqctl configure q --backoff 2s --max-backoff 1min --history 0");
    assert_json(shell_json("tqctl configure q --json"),
                "{'paused':false,'concurrency':3,'rate':10,'per_us':30000000,'max_attempts':4,"
                "'backoff_us':2000000,'max_backoff_us':60000000,'history':0}");
    assert_contains(shell("tqctl configure q"), "Max backoff: 1min\n");
    assert_json(shell_json("tqctl configure q --reset --rate 5 --per 1h --json"),
                "{'concurrency':0,'rate':5,'per_us':3600000000,'history':100}");
}

TEST(a_bad_setting_changes_nothing) {
    test_daemon();
    shell_fails("tqctl configure q --concurrency 2 --rate ten", 2, "--rate must be");
    shell_fails("tqctl configure q --concurrency 2 --rate 1/month", 2, "--rate: ");
    shell_fails("tqctl configure q --concurrency 2 --rate 1/s --per 1", 2, "leave out --per");
    shell_fails("tqctl configure q --concurrency 2 --rate 1 --per 0", 1, "bad_request");
    assert_json(shell_json("tqctl configure q --json"), "{'concurrency':0}");
}

TEST(trigger_runs_a_repeating_job_once_and_leaves_its_schedule) {
    test_daemon();
    const char *schedule = "tqctl show q daily --json | jq -c '[.state, .due_us, .count]'";
    shell(
        "tqctl schedule q daily --cron '0 0 1 1 *' --count 3; tqctl schedule q a:1 a:2 --after 1h");
    const char *before = shell(schedule);
    assert_output("tqctl trigger q daily", "Triggered 1 timer.");
    assert_contains(shell("tqctl take q --count 1"), "name=daily");
    assert_output(schedule, before);
    assert_output("tqctl trigger q --prefix a:", "Triggered 2 timers.");
    shell_fails("tqctl trigger q unknown", 4, "no such timer");
}

TEST(a_declaration_is_kept_or_updated) {
    test_daemon();
    shell("tqctl schedule q a b --every 1h --data old");
    assert_contains(shell("tqctl schedule q a --every 1h --data old"), "Kept timer");
    assert_contains(shell("tqctl schedule q a --every 1h --data new"), "Updated timer");
    assert_output("tqctl schedule q a b c --every 1h --data new",
                  "Scheduled 1 timer, updated 1, and kept 1.");
}

TEST(a_unique_name_is_remembered_until_it_is_cancelled) {
    test_daemon();
    shell_fails("tqctl schedule q --after 0 --unique 1h", 2, "needs a name");
    shell("tqctl schedule q a --after 0 --unique 1h; tqctl take q --count 1");
    assert_output("tqctl schedule q a b --after 1h --unique 1h", "Scheduled 1 timer, and kept 1.");
    assert_output("tqctl list --remembered --json | jq -r .name", "a");
    assert_contains(shell("tqctl cancel q a; tqctl schedule q a --after 0 --unique 1h"),
                    "Scheduled timer");
}

static Process *start_watching(const char *script) {
    test_daemon();
    Process *watcher = shell_start(script);
    AWAIT(strstr(process_err(watcher), "watching"));
    return watcher;
}

TEST(watch_sees_a_job_that_another_takes) {
    Process *watcher = start_watching("tqctl watch q --count 3 | awk '{ print $3, $5 }' | xargs");
    assert_contains(shell("tqctl schedule q a --after 0; tqctl take q --count 1"), "name=a");
    ck_assert_str_eq(process_wait(watcher)->out, "expired name=a offered name=a acked name=a\n");
}

TEST(watch_takes_nothing_and_ends_with_its_reader) {
    Process *watcher = start_watching("tqctl watch q --json | head -1");
    shell("tqctl schedule q $(seq 20) --after 0 --max-attempts 1");
    ck_assert_int_eq(process_wait(watcher)->status, 0);
    assert_json(parse_json(watcher->out), "{'what':'expired'}");
    assert_output("tqctl list --json | jq -r '.attempts // .state' | uniq -c | xargs", "20 ready");
}

TEST(watch_ends_on_a_signal_behind_a_full_pipe) {
    Process *watcher = start_watching("mkfifo pipe; exec 3<> pipe; exec tqctl watch q > pipe");
    shell("tqctl schedule q $(seq 2000) --after 0 --data $(printf %01000d 0)");
    await_output("tqctl stats --json | jq .queues[0].ready", "2000");
    ck_assert_int_eq(process_stop(watcher, SIGTERM)->status, 0);
}

static const char *const seekers[] = {
    "list %s",      "show %s a",  "cancel %s a", "reschedule %s a --after 1",
    "trigger %s a", "history %s", "export %s",   "configure %s",
    "pause %s",
};

static const char *errors_of(int seeker, const char *queue) {
    const char *line = seekers[seeker], *gap = strstr(line, "%s");
    return process_wait(
               shell_start(text_format("tqctl %.*s%s%s", (int)(gap - line), line, queue, gap + 2)))
        ->err;
}

TEST_EACH(a_mistyped_queue_gets_a_hint, seekers) {
    test_daemon();
    shell("tqctl schedule jobs b --after 1h; tqctl schedule shared --after 1h --group $(id -g)");
    assert_lacks(errors_of(_i, "jobs"), "queue");
    assert_contains(errors_of(_i, "josb"), "did you mean \"jobs\"?");
    assert_contains(errors_of(_i, "shared"), "give --group ");
}

TEST_AS_ROOT(root_is_pointed_to_the_queue_of_another_user) {
    test_daemon();
    shell("tqctl schedule jobs a --after 1h --uid 60001");
    for (int i = 0; i < LENGTH_OF(seekers); i++)
        assert_contains(errors_of(i, "jobs"), "give --uid 60001");
}
