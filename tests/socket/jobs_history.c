/* What a queue remembers of its runs, and repeating timers that fail. */
#include "socket/jobs.h"

static Client *new_worker(const Tqd *tqd) {
    return subscriber(tqd, "'queue':'q'");
}

/* Runs and acknowledges so many jobs, named by their numbers. */
static void run_jobs(Client *worker, int count, const char *fields) {
    for (int i = 0; i < count; i++) {
        schedule(worker, "'queue':'q','name':'%d','after':0,'durable':false", i);
        settle(worker, "ack", client_event(worker), fields);
    }
}

TEST(a_run_has_its_times_and_its_result_but_no_payload) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd);
    int64_t id = schedule(worker, "'queue':'q','name':'a','after':0,'data':'secret'");
    Json *event = client_event(worker);
    int64_t offered = field_int(event, "fired_us");
    ck_assert_int_le(imaxabs(field_int(entry_named(worker, "a"), "started_us") - offered), MS);
    assert_no_offer(worker);
    int64_t before = wall_us();
    settle(worker, "ack", event, "'result':'sent\\n'");
    int64_t after = wall_us();
    tqd_kill(tqd);
    Json *runs = assert_json(runs_of(client_connect(tqd_resume(tqd)), ""),
                             "[{'id':%" PRId64 ",'name':'a','due_us':%" PRId64 ",'attempt':1,"
                             "'outcome':'acked','result':'sent\\n','reason':null,'data':null}]",
                             id, field_int(event, "due_us"));
    ck_assert_int_le(imaxabs(field_int(runs, "0.started_us") - offered), MS);
    ck_assert_int_ge(field_int(runs, "0.ended_us"), before - MS);
    ck_assert_int_le(field_int(runs, "0.ended_us"), after + MS);
}

TEST(each_outcome_is_recorded_newest_first_and_can_be_asked_for) {
    Tqd *tqd = tqd_start();
    Client *lost = new_worker(tqd);
    int64_t id = schedule(lost, "'queue':'q','name':'a','after':0");
    client_event(lost);
    client_close(lost);
    Client *worker = new_worker(tqd);
    retry(worker, client_event(worker), "'after':0,'reason':'busy'");
    settle(worker, "fail", client_event(worker), "'reason':'gone','result':'404'");
    schedule(worker, "'queue':'q','at':'2020-01-01','max_late':'1h'");
    AWAIT(stat_of(worker, "skipped") == 1);
    run_jobs(worker, 1, "");

    Json *runs = assert_json(runs_of(worker, ""),
                             "[{'outcome':'acked','name':'0','result':null},"
                             "{'outcome':'skipped','name':null,'attempt':0},"
                             "{'outcome':'failed','attempt':3,'reason':'gone','result':'404'},"
                             "{'outcome':'retried','attempt':2,'reason':'busy'},"
                             "{'outcome':'lapsed','attempt':1}]");
    ck_assert_int_eq(field_int(runs, "1.started_us"), field_int(runs, "1.ended_us"));
    assert_json(runs_of(worker, "'name':'a','limit':2"), "[{'attempt':3},{'attempt':2}]");
    assert_json(runs_of(worker, "'outcome':'RETRIED'"), "[{'attempt':2}]");
    assert_json(runs_of(worker, "'name':'0','outcome':'failed'"), "[]");
    ck_assert_int_eq(field_length(runs_of(worker, text_format("'id':%" PRId64, id)), ""), 3);
    client_refused(worker, "bad_request", "{'op':'history','queue':'q','outcome':'good'}");
    client_refused(worker, "bad_request", "{'op':'history'}");
}

TEST(a_last_attempt_that_lapses_has_failed) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','lease':'10ms'");
    int64_t id = schedule(worker, "'queue':'q','after':0,'max_attempts':2");
    await_state(worker, "q", id, "failed");
    assert_json(runs_of(worker, ""), "[{'outcome':'failed'},{'outcome':'lapsed'}]");
}

TEST(the_history_outlasts_the_queues_last_timer_and_subscriber) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd), *client = client_connect(tqd);
    run_jobs(worker, 1, "");
    client_close(worker);
    AWAIT(stat_of(client, "connections") == 1);
    assert_json(runs_of(client, ""), "[{'name':'0'}]");
}

TEST(the_oldest_runs_leave_as_the_setting_says) {
    Client *worker = new_worker(tqd_start());
    run_jobs(worker, 105, "");
    Json *runs = runs_of(worker, "'limit':1000");
    ck_assert_int_eq(field_length(runs, ""), 100);
    ck_assert_str_eq(field_text(runs, "99.name"), "5");
    in_queue(worker, "configure", "'history':2");
    assert_json(runs_of(worker, ""), "[{'name':'104'},{'name':'103'}]");
    in_queue(worker, "configure", "'history':0");
    run_jobs(worker, 1, "");
    assert_json(runs_of(worker, ""), "[]");
}

TEST(a_long_history_comes_in_pages) {
    enum {
        JOBS = 400
    };
    Client *worker = new_worker(tqd_start());
    in_queue(worker, "configure", "'history':%d", JOBS);
    run_jobs(worker, JOBS, text_format("'result':'%s'", text_repeat("x", 4 * KIB)));
    Json *first = in_queue(worker, "history", "'limit':%d", JOBS);
    Json *second =
        in_queue(worker, "history", "'limit':%d,'cursor':'%s'", JOBS, field_text(first, "cursor"));
    int count = field_length(first, "runs");
    ck_assert_int_eq(count + field_length(second, "runs"), JOBS);
    ck_assert_str_eq(field_text(second, "runs.0.name"), text_format("%d", JOBS - 1 - count));
    assert_json(second, "{'cursor':null}");
}

TEST(runs_take_a_small_share_of_the_quota_and_cause_no_refusal) {
    Client *worker = new_worker(tqd_start(.args = STRINGS("--user-memory", "2M")));
    in_queue(worker, "configure", "'history':1000");
    const char *result = text_format("'result':'%s'", text_repeat("x", 4 * KIB));
    run_jobs(worker, 100, result);
    Json *runs = runs_of(worker, "");
    ck_assert_str_eq(field_text(runs, "0.name"), "99");
    ck_assert_int_le(field_length(runs, ""), 2 * MIB / 16 / (4 * KIB));

    schedule(worker, "'queue':'q','after':0");
    Json *running = client_event(worker);
    fill_quota(worker, "'queue':'q','durable':false");
    assert_json(settle(worker, "ack", running, result), "{'acked':1}");
}

static void assert_failing(Client *client, int count, const char *reason) {
    assert_json(
        list_all(client, "'queue':'q','failing':true"),
        "[{'name':'a','state':'pending','failing':%d,'reason':'%s','last_outcome':'failed'}]",
        count, reason);
    assert_json(queue_stats(client), "{'failing':1,'failed':0}");
}

TEST(a_repeating_job_that_fails_shows_it_until_a_run_succeeds) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd);
    schedule(worker, "'queue':'q','name':'a','cron':'0 0 29 2 *','max_attempts':2");
    schedule(worker, "'queue':'q','name':'healthy','cron':'0 0 29 2 *'");
    retry(worker, run_now(worker, "a"), "'after':0,'reason':'once'");
    Json *second = client_event(worker);
    assert_json(entry_named(worker, "a"), "{'failing':null,'last_outcome':'retried'}");
    retry(worker, second, "'reason':'twice'");
    assert_failing(worker, 1, "twice");
    settle(worker, "fail", assert_json(run_now(worker, "a"), "{'attempt':1}"), "'reason':'again'");
    assert_json(stats(worker), "{'failed':2}");

    tqd_kill(tqd);
    worker = new_worker(tqd_resume(tqd));
    assert_failing(worker, 2, "again");
    int64_t before = wall_us();
    ack(worker, run_now(worker, "a"));
    Json *entry = assert_json(entry_named(worker, "a"),
                              "{'failing':null,'reason':null,'last_outcome':'acked'}");
    ck_assert_int_ge(field_int(entry, "last_run_us"), before);
    assert_json(queue_stats(worker), "{'failing':0}");
}

TEST(a_job_whose_retries_never_come_before_its_next_expiry_is_failing) {
    Client *worker = new_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','every':'500ms','after':0");
    retry(worker, client_event(worker), "'after':'1h','reason':'down'");
    client_event(worker);
    assert_json(entry_named(worker, "a"), "{'failing':1,'reason':'down','last_outcome':'failed'}");
    assert_json(stats(worker), "{'failed':1}");
}

TEST(a_repeating_timer_keeps_its_latest_run_and_failure_in_a_busy_queue) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd);
    in_queue(worker, "configure", "'history':3");
    schedule(worker, "'queue':'q','name':'a','every':'1d'");
    for (int i = 0; i < 2; i++)
        settle(worker, "fail", run_now(worker, "a"), text_format("'result':'bad %d'", i));
    for (int i = 0; i < 2; i++)
        settle(worker, "ack", run_now(worker, "a"), text_format("'result':'good %d'", i));
    run_jobs(worker, 5, "");
    const char *kept = quoted("[{'result':'good 1'},{'result':'bad 1','outcome':'failed'}]");
    assert_json(runs_of(worker, "'name':'a'"), "%s", kept);
    tqd_restart(tqd);
    assert_json(runs_of(client_connect(tqd), "'name':'a'"), "%s", kept);
}

TEST(an_edit_keeps_the_record_of_failures) {
    Client *worker = new_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','every':'1d','data':1");
    settle(worker, "fail", run_now(worker, "a"), "'reason':'down'");
    schedule(worker, "'queue':'q','name':'a','every':'1d','data':2");
    assert_failing(worker, 1, "down");
    in_queue(worker, "cancel", "'name':'a'");
    assert_json(queue_stats(worker), "{'failing':0}");
}
