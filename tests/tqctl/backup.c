/* export and import. */
#include "tqctl/shell.h"

/* An export without what may differ: ids, and the last digits of a deadline in elapsed time. */
#define COMPARABLE                                                                                 \
    "sed -E 's/\"id\":[0-9]+,//; /\"elapsed\"/s/(\"(due|next|owed)_us\":)[0-9]+/\\1/g'"

static void schedule_one_of_each(void) {
    test_daemon();
    shell("tqctl schedule broken --after 0 --max-attempts 1 --data oops;"
          "tqctl work broken -n1 -- false;"
          "tqctl schedule q owed --at 2020-01-01 --data old;"
          "tqctl schedule q owed --at 2100-01-01 --data new;"
          "tqctl schedule q --after 1h --data-json '{\"n\": 1.10,\"s\":\"\\ud836\\udc00\\u0000\"}';"
          "tqctl schedule q --at 2100-01-02; tqctl schedule q --at 2100-01-02;"
          "tqctl schedule q --every 2h --jitter 10min --count 5 --slack 1s --no-durable;"
          "tqctl schedule q nightly --cron '30 2 * * *' --tz Europe/Berlin --jitter 1h"
          " --until 2101-01-01 --max-late 1h;"
          "tqctl schedule shared --group $(id -g) --after 5h");
}

static void use_a_fresh_daemon(void) {
    Tqd *tqd = test_daemon();
    tqd_stop(tqd);
    tqd->state_dir = tqd->options.state_dir = temp_path("state");
    tqd_resume(tqd);
}

TEST(everything_survives_the_way_to_another_daemon) {
    schedule_one_of_each();
    shell("tqctl export > before");
    use_a_fresh_daemon();
    assert_output("tqctl import before", "Imported 9 timers.");
    assert_output(
        "tqctl export > after; diff <(" COMPARABLE " before) <(" COMPARABLE " after) || :", "");
    assert_output("paste <(jq .due_us before) <(jq .due_us after) | awk '($1 - $2) ^ 2 > 1e6'", "");
}

TEST(importing_again_doubles_nothing_and_fills_what_is_missing) {
    schedule_one_of_each();
    assert_json(shell_json("tqctl export > all; tqctl import --json < all"),
                "{'imported':0,'kept':9}");
    shell("tqctl cancel q --id $(jq 'select(.due_us == 4102531200000000) | .id' all | tail -1)");
    assert_output("tqctl import - < all", "Imported 1 timer, and kept 8 that were there already.");
    assert_output("tqctl export | wc -l", "9");
}

TEST(a_changed_timer_is_replaced_unless_kept) {
    test_daemon();
    shell("tqctl schedule q a --after 1h --data old; tqctl export > all;"
          "tqctl schedule q a --after 1h --data new");
    assert_output("tqctl -q import --keep all; tqctl export | jq -r .data;"
                  "tqctl -q import all; tqctl export | jq -r .data",
                  "new\nold");
}

TEST(export_leaves_out_other_queues_and_connection_timers) {
    Client *client = client_connect(test_daemon());
    client_ok(client, "{'op':'schedule','after':3600}");
    assert_output("tqctl -q schedule a --after 1h; tqctl -q schedule b --after 2h;"
                  "tqctl export | jq -r .queue | xargs; tqctl export b | jq -r .queue",
                  "a b\nb");
}

static const char *const bad_lines[] = {
    "nonsense",
    "[1]",
    "{\"queue\":\"q\",\"settings\":{\"rate\":-1}}",
    "{\"queue\":\"q\",\"settings\":{\"pasued\":true}}",
    "{\"queue\":\"q\",\"settings\":3}",
    "{\"queue\":\"q\",\"due_us\":1",
    "{\"queue\":\"q\"}",
    "{\"queue\":\"q\",\"due_us\":1,\"cron\":\"61 * * * *\"}",
    "{\"queue\":\"q\",\"due_us\":1,\"dry_run\":false}",
    "{\"op\":\"cancel\",\"queue\":\"q\",\"all\":true}",
};

TEST_EACH(a_bad_line_is_reported_by_number_and_nothing_is_imported, bad_lines) {
    test_daemon();
    shell("tqctl schedule q a b --after 1h; tqctl export > all; tqctl cancel q a");
    shell_fails(text_format("{ cat all; echo; echo '%s'; cat all; } | tqctl import", bad_lines[_i]),
                1, "standard input, line 4: ");
    assert_output("tqctl export | jq -r .name", "b");
}

TEST(a_file_saved_on_windows_is_read_or_explained) {
    test_daemon();
    shell("tqctl schedule q a b --after 1h; tqctl export > all; tqctl cancel q --all");
    shell_fails("iconv -t UTF-16 all | tqctl import", 1, "UTF-16");
    shell_fails("tqctl import missing", 1, "cannot open missing");
    assert_output("tqctl import --dry-run all; tqctl export", "Checked 2 timers.");
    assert_output(
        "{ printf '\\xef\\xbb\\xbf'; sed 's/$/\\r/' all; printf '\\r\\n '; } | tqctl import",
        "Imported 2 timers.");
}

TEST_AS_ROOT(owners_survive_a_backup_by_root) {
    const Identity user = {.uid = 60001, .gid = 60002};
    test_daemon();
    Process *own = shell_as(&user, "tqctl -q schedule q a --after 1h;"
                                   "tqctl -q schedule q a --after 2h --group 60002;"
                                   "tqctl export > own");
    ck_assert_int_eq(own->status, 0);
    shell("tqctl schedule q a --after 3h; tqctl export > all");
    const char *owners = "tqctl export | jq -r '.uid // .gid // 0' | xargs";

    use_a_fresh_daemon();
    shell("tqctl import all");
    assert_output(owners, "60001 60002 0");
    assert_contains(shell("tqctl list --group 60002"), "@60002");
    assert_output("tqctl export --uid 60001 | wc -l", "1");

    use_a_fresh_daemon();
    shell("tqctl import own --uid 60001; tqctl import own --uid 60001");
    assert_output(owners, "60001 60002");

    use_a_fresh_daemon();
    assert_contains(shell_as(&(Identity){.uid = 60003, .gid = 60003}, "tqctl import all")->err,
                    "line 1: ");
    assert_output(owners, "");
}

TEST(settings_and_remembered_names_survive) {
    test_daemon();
    shell(
        "tqctl schedule q a --after 0 --unique 1h; tqctl take q -n1; tqctl schedule q b --after 0;"
        "tqctl configure q --rate 3/min --backoff 1500ms; tqctl pause q; tqctl pause empty -g $(id "
        "-g);"
        "tqctl export > all");
    const char *settings = shell("tqctl configure q --json");
    assert_output("tqctl export q --prefix b | jq -r .name", "b");

    use_a_fresh_daemon();
    assert_contains(shell("tqctl import --dry-run all"), "Checked 1 timer, 1 remembered name");
    assert_output("tqctl export", "");
    assert_output("tqctl import all",
                  "Imported 1 timer, 1 remembered name, the settings of 2 queues.");
    assert_output("tqctl configure q --json", settings);
    assert_json(shell_json("tqctl configure empty -g $(id -g) --json"), "{'paused':true}");
    assert_json(shell_json("tqctl schedule q a --after 0 --unique 1h --json"), "{'kept':true}");
    assert_output(
        "tqctl -q resume q; tqctl -q import --keep all; tqctl configure q --json | jq .paused",
        "false");
}

TEST(an_export_of_the_first_release_is_imported) {
    test_daemon();
    const char *path = source_path("tests/store/format-1/timers.jsonl");
    shell(text_format("jq -c 'del(.uid, .gid)' '%s' > old; tqctl import old", path));
    assert_output("tqctl export | jq -c '[.queue, .name, .cron, .every_us, .data]' | sort",
                  shell("jq -c '[.queue, .name, .cron, .every_us, .data]' old | sort"));
}

TEST(a_name_that_is_replaced_throughout_an_export_appears_once) {
    test_daemon();
    const char *beat = "seq 30000 | tqctl -q schedule q --names - --after 1h --no-durable";
    shell(beat);
    shell_start(text_format("while :; do %s; done", beat));
    await_output("tqctl stats --json | jq '.scheduled > 30000'", "true");
    assert_output("tqctl export | jq -r .name | sort -n | cmp - <(seq 30000)", "");
}

TEST_AS_ROOT(each_timer_of_a_group_keeps_its_creator) {
    test_daemon();
    for (uid_t uid = 60001; uid <= 60002; uid++)
        shell_as(&(Identity){.uid = uid, .gid = 60009},
                 "tqctl schedule q --after 1h --group 60009");
    shell("tqctl export > all");
    use_a_fresh_daemon();
    assert_output("tqctl -q import all; tqctl export | jq .creator | sort | xargs", "60001 60002");
}

TEST(a_unique_job_that_is_done_during_an_export_appears_once) {
    test_daemon();
    shell("seq 30000 | tqctl -q schedule q --names - --after 0 --unique 1h --no-durable");
    shell_start("exec tqctl take q --prefetch 4 > /dev/null");
    await_output("tqctl stats --json | jq '.acked > 0'", "true");
    assert_output("tqctl export | jq -r .name | sort -n | cmp - <(seq 30000)", "");
}
