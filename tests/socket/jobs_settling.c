/* The ways in which a delivery ends: ack with then, fail, release and reclaim; and trigger. */
#include "socket/jobs.h"

static Client *new_worker(const Tqd *tqd) {
    return subscriber(tqd, "'queue':'q'");
}

static Json *start_job(Client *worker) {
    schedule(worker, "'queue':'q','name':'a','after':0");
    return client_event(worker);
}

static Json *assert_same_expiry(Json *event, Json *first, int attempt) {
    return assert_json(event, "{'id':%" PRId64 ",'due_us':%" PRId64 ",'attempt':%d}",
                       field_int(first, "id"), field_int(first, "due_us"), attempt);
}

#define THEN                                                                                       \
    "'then':[{'queue':'r','name':'b','after':'1h','data':{'n':1}},{'queue':'s','every':60}]"

TEST(an_ack_and_its_followers_are_on_disk_together) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd);
    Json *reply = assert_json(settle(worker, "ack", start_job(worker), THEN), "{'acked':1}");
    tqd_kill(tqd);
    Client *client = client_connect(tqd_resume(tqd));
    assert_json(entry_of(client, "r", field_int(reply, "ids.0")), "{'name':'b','data':{'n':1}}");
    assert_json(entry_of(client, "s", field_int(reply, "ids.1")), "{'every_us':60000000}");
    assert_json(stats(client), "{'timers':2}");
}

TEST(a_stale_receipt_or_a_cancelled_job_has_no_followers) {
    Client *worker = new_worker(tqd_start());
    Json *done = start_job(worker);
    ack(worker, done);
    assert_json(settle(worker, "ack", done, THEN), "{'acked':0,'ids':[]}");
    Json *cancelled = start_job(worker);
    in_queue(worker, "cancel", "'name':'a'");
    assert_json(settle(worker, "ack", cancelled, THEN), "{'acked':0,'ids':[]}");
    assert_json(stats(worker), "{'timers':0}");
    ack(worker, start_job(worker));
}

TEST(a_job_can_follow_itself) {
    Client *worker = new_worker(tqd_start());
    Json *reply =
        settle(worker, "ack", start_job(worker), "'then':[{'queue':'q','name':'a','after':0}]");
    assert_json(client_event(worker), "{'id':%" PRId64 ",'missed':null}",
                field_int(reply, "ids.0"));
}

TEST(a_refused_follower_leaves_the_job_leased_and_schedules_nothing) {
    const char *bad[] = {
        "{'queue':'r'}",
        "{'after':0}",
        "{'queue':'r','after':0,'evry':1}",
        "{'queue':'r','after':0,'names':['x']}",
        "{'queue':'r','cron':'0 3 * * ? *'}",
        "{'queue':'r','at':30}",
        "7",
    };
    Client *worker = new_worker(tqd_start());
    Json *job = start_job(worker);
    int64_t receipt = field_int(job, "receipt");
    for (int i = 0; i < LENGTH_OF(bad); i++) {
        Json *reply =
            client_refused(worker, "bad_request",
                           "{'op':'ack','receipt':%" PRId64 ",'then':[{'queue':'r','after':0},%s]}",
                           receipt, with_quotes(bad[i]));
        assert_contains(field_text(reply, "message"), "then");
    }
    client_refused(worker, "bad_request", "{'op':'ack','receipts':[%" PRId64 "],'then':[]}",
                   receipt);
    client_refused(worker, "too_large", "{'op':'ack','receipt':%" PRId64 ",'then':[%s%s]}", receipt,
                   text_repeat(quoted("{'queue':'r','after':0},"), 64),
                   quoted("{'queue':'r','after':0}"));
    assert_json(queue_stats(worker), "{'timers':1,'leased':1}");
    ack(worker, job);
}

TEST(followers_that_do_not_all_fit_the_quota_are_all_refused) {
    Client *worker = new_worker(tqd_start(.args = STRINGS("--user-memory", "1M")));
    Json *job = start_job(worker);
    int count = fill_quota(worker, "'queue':'q','durable':false");
    client_refused(worker, "quota_exceeded",
                   "{'op':'ack','receipt':%" PRId64 ",'then':[{'queue':'q','after':60},"
                   "{'queue':'q','after':60,'data':'%s'}]}",
                   field_int(job, "receipt"), text_repeat("x", 30 * KIB));
    assert_json(queue_stats(worker), "{'timers':%d,'leased':1}", count + 1);
    ack(worker, job);
}

TEST(fail_gives_up_at_once_and_trigger_revives) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd);
    Json *job = start_job(worker);
    assert_json(settle(worker, "fail", job, "'reason':'no such user'"), "{'failed':1}");
    assert_json(settle(worker, "fail", job, ""), "{'failed':0}");
    assert_json(stats(worker), "{'failed':1}");
    tqd_kill(tqd);
    worker = new_worker(tqd_resume(tqd));
    assert_json(entry_named(worker, "a"), "{'state':'failed','reason':'no such user'}");
    assert_json(run_now(worker, "a"), "{'attempt':1}");
}

TEST(release_counts_no_attempt) {
    Client *worker = new_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','after':0,'max_attempts':1");
    Json *first = client_event(worker), *event = first;
    for (int i = 0; i < 3; i++) {
        assert_json(settle(worker, "release", event, ""), "{'released':1}");
        assert_json(settle(worker, "release", event, ""), "{'released':0}");
        event = assert_same_expiry(client_event(worker), first, 1);
    }
    int64_t before = wall_us();
    settle(worker, "release", event, "'after':'50ms'");
    event = assert_same_expiry(client_event(worker), first, 1);
    ck_assert_int_ge(field_int(event, "fired_us"), before + 50 * MS);
    assert_json(runs_of(worker, ""), "[]");
    assert_json(stats(worker), "{'retried':0,'expired':1}");
}

TEST(release_takes_a_batch) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','prefetch':2");
    in_queue(worker, "schedule", "'names':['a','b'],'after':0");
    int64_t one = field_int(client_event(worker), "receipt");
    int64_t other = field_int(client_event(worker), "receipt");
    assert_json(client_ok(worker,
                          "{'op':'release','after':'1h','receipts':[%" PRId64 ",%" PRId64
                          ",%" PRId64 "]}",
                          one, other, one),
                "{'released':2}");
    assert_json(queue_stats(worker), "{'pending':2,'leased':0}");
}

static Client *idle_worker(const Tqd *tqd) {
    return subscriber(tqd, "'queue':'q','prefetch':0");
}

TEST(a_worker_reclaims_its_job_after_a_crash) {
    Tqd *tqd = tqd_start();
    Json *job = start_job(new_worker(tqd));
    tqd_kill(tqd);
    Client *worker = idle_worker(tqd_resume(tqd));
    Json *reclaimed = assert_json(reclaim(worker, job), "{'reclaimed':1}");
    assert_json(entry_named(worker, "a"), "{'state':'leased'}");
    assert_json(reclaim(idle_worker(tqd), job), "{'reclaimed':0,'receipt':null}");
    ack(worker, reclaimed);
    assert_json(reclaim(worker, job), "{'reclaimed':0}");
    assert_json(runs_of(worker, "'outcome':'acked'"), "[{'attempt':1}]");
}

TEST(after_a_crash_what_was_due_waits_a_second_for_its_worker) {
    Tqd *tqd = tqd_start();
    Json *job = start_job(new_worker(tqd));
    tqd_kill(tqd);
    int64_t before = wall_us();
    Json *again = client_event(new_worker(tqd_resume(tqd)));
    ck_assert_int_eq(field_int(again, "due_us"), field_int(job, "due_us"));
    ck_assert_int_ge(field_int(again, "fired_us"), before + SECOND);
}

TEST(a_reclaim_after_a_lost_connection_needs_the_very_expiry_and_ignores_a_pause) {
    Tqd *tqd = tqd_start();
    Client *lost = new_worker(tqd), *worker = idle_worker(tqd);
    Json *job = start_job(lost);
    int64_t id = field_int(job, "id"), due = field_int(job, "due_us");
    client_close(lost);
    await_state(worker, "q", id, "ready");
    assert_no_offer(worker);
    client_refused(client_connect(tqd), "bad_request",
                   "{'op':'reclaim','queue':'q','id':%" PRId64 ",'due_us':%" PRId64 "}", id, due);
    assert_json(in_queue(worker, "reclaim", "'id':%" PRId64 ",'due_us':%" PRId64, id, due + 1),
                "{'reclaimed':0}");
    in_queue(worker, "configure", "'paused':true");
    Json *reclaimed = assert_json(reclaim(worker, job), "{'reclaimed':1}");
    assert_json(entry_named(worker, "a"), "{'state':'leased','attempts':1}");
    ack(worker, reclaimed);
}

TEST(a_job_whose_only_attempt_was_cut_off_can_be_reclaimed) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd);
    schedule(worker, "'queue':'q','name':'a','after':0,'max_attempts':1");
    Json *job = client_event(worker);
    tqd_restart(tqd);
    worker = idle_worker(tqd);
    ack(worker, assert_json(reclaim(worker, job), "{'reclaimed':1}"));
    assert_json(stats(worker), "{'timers':0}");
}

TEST(a_timer_that_has_not_expired_cannot_be_reclaimed) {
    Client *worker = idle_worker(tqd_start());
    assert_json(reclaim(worker, in_queue(worker, "schedule", "'at':4102444800")),
                "{'reclaimed':0}");
}

TEST(a_traceback_is_cut_and_never_refused) {
    Client *worker = new_worker(tqd_start());
    const char *accents = text_repeat("é", 3000);
    retry(worker, start_job(worker),
          text_format("'after':'1h','reason':'Trace:\\n\\tx\\u0000%s','result':'%s\\nend'", accents,
                      accents));
    const char *reason = field_text(entry_named(worker, "a"), "reason");
    ck_assert_str_eq(reason, text_format("Trace:  x %s", text_repeat("é", 122)));
    Json *runs = runs_of(worker, "");
    ck_assert_str_eq(field_text(runs, "0.reason"), reason);
    ck_assert_str_eq(field_text(runs, "0.result"), text_format("%s\nend", text_repeat("é", 2046)));
}

TEST(jobs_that_fail_together_return_spread_out) {
    enum {
        JOBS = 200
    };
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    in_queue(client, "configure", "'backoff':'1h','max_backoff':'1h'");
    schedule_many(client, "", JOBS, "'queue':'q','after':0,'durable':false");
    Client *worker = new_worker(tqd);
    int64_t before = wall_us();
    for (int i = 0; i < JOBS; i++)
        retry(worker, client_event(worker), "");
    int64_t after = wall_us(), first = INT64_MAX, last = 0;
    Json *entries = list_all(client, "'queue':'q'");
    for (int i = 0; i < JOBS; i++) {
        int64_t due = field_int(entries, text_format("%d.due_us", i));
        first = due < first ? due : first;
        last = due > last ? due : last;
    }
    ck_assert_int_ge(first, before + HOUR - MS);
    ck_assert_int_le(last, after + HOUR + HOUR / 2 + MS);
    ck_assert_int_ge(last - first, HOUR / 4);
}

static const char *const SCHEDULES[] = {"'every':'1d','at':4102444800", "'cron':'0 0 29 2 *'"};

TEST_EACH(trigger_leaves_the_schedule_and_the_count_alone, SCHEDULES) {
    Client *worker = new_worker(tqd_start());
    Json *declared = in_queue(worker, "schedule", "'name':'a','count':1,%s", SCHEDULES[_i]);
    for (int i = 0; i < 2; i++) {
        ack(worker, assert_json(run_now(worker, "a"), "{'last':null,'missed':null}"));
        assert_json(entry_named(worker, "a"), "{'state':'pending','count':1,'due_us':%" PRId64 "}",
                    field_int(declared, "due_us"));
    }
}

TEST(a_running_job_that_is_triggered_runs_once_more_afterwards) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','prefetch':5");
    int64_t id = schedule(worker, "'queue':'q','name':'a','every':'1d'");
    Json *running = run_now(worker, "a");
    assert_json(in_queue(worker, "trigger", "'id':%" PRId64, id), "{'triggered':1}");
    in_queue(worker, "trigger", "'id':%" PRId64, id);
    assert_no_offer(worker);
    ack(worker, running);
    ack(worker, client_event(worker));
    assert_no_offer(worker);
}

TEST(trigger_makes_a_one_shot_timer_expire_once) {
    Tqd *tqd = tqd_start();
    Client *worker = new_worker(tqd);
    assert_json(in_queue(worker, "trigger", "'name':'a'"), "{'triggered':0}");
    schedule(worker, "'queue':'q','name':'a','after':'1h'");
    Json *running = run_now(worker, "a");
    assert_json(in_queue(worker, "trigger", "'name':'a'"), "{'triggered':0}");
    ack(worker, running);
    assert_json(stats(worker), "{'timers':0}");
    client_refused(worker, "bad_request", "{'op':'trigger','queue':'q'}");
    client_refused(worker, "bad_request", "{'op':'trigger','name':'a'}");
}

TEST(a_triggered_run_survives_a_crash) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    schedule(client, "'queue':'q','name':'a','every':'1d','at':4102444800");
    in_queue(client, "trigger", "'name':'a'");
    tqd_kill(tqd);
    client = client_connect(tqd_resume(tqd));
    AWAIT(field_int(queue_stats(client), "ready") == 1);
    assert_json(entry_named(client, "a"), "{'extra':true,'next_us':%" PRId64 "}", YEAR_2100_US);
}

TEST(a_skipped_run_uses_up_no_count) {
    Client *worker = new_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','every':'1d','after':0,'count':2");
    assert_json(settle(worker, "ack", client_event(worker), "'skipped':true,'reason':'holiday'"),
                "{'acked':1}");
    assert_json(entry_named(worker, "a"), "{'count':2,'last_outcome':'skipped'}");
    assert_json(runs_of(worker, ""), "[{'outcome':'skipped','reason':'holiday'}]");
}
