/* A name is one job: no overlap, no pile-up, declarations that can be repeated, and uniqueness. */
#include "socket/jobs.h"

static Client *roomy_worker(const Tqd *tqd) {
    return subscriber(tqd, "'queue':'q','prefetch':10");
}

static const char *const SUCCESSORS[] = {
    "'after':0",
    "'after':0,'if_exists':'keep'",
    "'after':0,'durable':false",
    "'after':0,'every':'1h'",
};

TEST_EACH(a_name_has_one_delivery_out_at_a_time, SUCCESSORS) {
    Tqd *tqd = tqd_start();
    Client *worker = roomy_worker(tqd), *other = roomy_worker(tqd), *client = client_connect(tqd);
    in_queue(other, "unsubscribe", "%s", "");
    schedule(client, "'queue':'q','name':'a','after':0,'data':1");
    Json *running = client_event(worker);
    in_queue(other, "subscribe", "%s", "");
    in_queue(client, "schedule", "'name':'a','data':2,%s", SUCCESSORS[_i]);
    assert_no_offer(worker);
    assert_no_offer(other);
    in_queue(worker, "unsubscribe", "%s", "");
    ack(worker, running);
    assert_json(client_event(other), "{'name':'a','data':2,'attempt':1}");
}

TEST(a_new_timer_waits_for_the_running_job_of_a_cancelled_one) {
    Client *worker = roomy_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','after':0");
    Json *running = client_event(worker);
    assert_json(in_queue(worker, "cancel", "'name':'a'"), "{'in_flight':1}");
    int64_t id = schedule(worker, "'queue':'q','name':'a','after':0");
    assert_no_offer(worker);
    ack(worker, running);
    assert_json(client_event(worker), "{'id':%" PRId64 "}", id);
}

TEST(a_schedule_that_changes_during_its_job_starts_no_second_copy) {
    Client *worker = roomy_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','every':'2ms'");
    Json *running = client_event(worker);
    for (int period = 3; period <= 5; period++) {
        schedule(worker, "'queue':'q','name':'a','every':'%dms'", period);
        assert_no_offer(worker);
    }
    ack(worker, running);
    assert_json(client_event(worker), "{'name':'a'}");
    assert_no_offer(worker);
}

TEST(a_waiting_name_holds_up_no_other) {
    Client *worker = roomy_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','after':0");
    client_event(worker);
    schedule(worker, "'queue':'q','name':'a','after':0");
    schedule(worker, "'queue':'q','name':'b','after':0");
    assert_json(client_event(worker), "{'name':'b'}");
}

TEST(a_late_heartbeat_hides_no_alert) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    int64_t alert = make_ready(client, "a", "'data':'old'");
    assert_effect(in_queue(client, "schedule", "'name':'a','after':'1h','data':'new'"), "replaced");
    Client *worker = roomy_worker(tqd);
    ack(worker,
        assert_json(client_event(worker), "{'id':%" PRId64 ",'data':'old','missed':null}", alert));
    assert_json(entry_named(client, "a"), "{'state':'pending','data':'new'}");
}

TEST(expiries_of_a_name_that_nobody_takes_become_one_event) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    int64_t id = 0;
    for (int i = 0; i < 20; i++)
        id = make_ready(client, "a", text_format("'data':%d", i));
    assert_json(queue_stats(client), "{'timers':1,'ready':1}");
    Client *worker = roomy_worker(tqd);
    ack(worker, assert_json(client_event(worker), "{'id':%" PRId64 ",'data':19,'missed':19}", id));
    assert_no_offer(worker);
}

TEST(a_name_that_is_set_again_and_again_never_fills_the_quota) {
    Client *client = client_connect(tqd_start(.args = STRINGS("--user-memory", "1M")));
    const char *request = quoted("{'op':'schedule','queue':'q','name':'a','after':0,"
                                 "'durable':false,'data':'%s'}\n",
                                 text_repeat("x", 4 * KIB));
    for (int i = 0; i < 1000; i++) {
        write_text(client, request);
        REQUIRE(strstr(client_line(client), "\"ok\":true"), "request %d was refused", i);
    }
    AWAIT(field_int(queue_stats(client), "timers") == 1);
}

TEST(behind_a_running_job_a_name_owes_one_expiry_also_if_that_job_is_retried) {
    Client *worker = roomy_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','after':0,'data':0");
    Json *running = client_event(worker);
    for (int i = 1; i <= 3; i++)
        make_ready(worker, "a", text_format("'data':%d", i));
    assert_json(queue_stats(worker), "{'timers':2,'leased':1,'ready':1}");
    retry(worker, running, "'after':0");
    ack(worker, assert_json(client_event(worker), "{'data':3}"));
    assert_no_offer(worker);
    assert_json(queue_stats(worker), "{'timers':0}");
}

TEST(scheduling_a_name_drops_its_failed_timer) {
    Client *worker = roomy_worker(tqd_start());
    schedule(worker, "'queue':'q','name':'a','after':0");
    settle(worker, "fail", client_event(worker), "");
    schedule(worker, "'queue':'q','name':'a','after':'1h','if_exists':'keep'");
    assert_json(entry_named(worker, "a"), "{'state':'pending'}");
}

static const struct {
    const char *first, *second, *effect;
} DECLARATIONS[] = {
    {"'cron':'0 5 1 1 *','data':1", "'cron':'0 5 1 1 *','data':1", "kept"},
    {"'cron':'0 5 1 1 *'", "'cron':'0 5 1 1 *','if_exists':'keep'", "kept"},
    {"'every':'1h'", "'every':3600", "kept"},
    {"'every':'1h','at':4102444800", "'every':'1h','at':4102444800", "kept"},
    {"'every':'1h','jitter':'1m','count':3", "'every':'1h','jitter':'1m','count':3", "kept"},
    {"'every':'1h','after':60", "'every':'1h','after':60,'if_exists':'keep'", "kept"},
    {"'cron':'0 5 1 1 *','data':1", "'cron':'0 5 1 1 *','data':2", "updated"},
    {"'cron':'0 5 1 1 *','data':1", "'cron':'0 5 1 1 *','if_exists':'keep'", "updated"},
    {"'every':'1h'", "'every':'1h','max_attempts':25", "updated"},
    {"'every':'1h'", "'every':'1h','max_late':'1m'", "updated"},
    {"'every':'1h','count':3", "'every':'1h','count':4", "updated"},
    {"'cron':'0 5 1 1 *'", "'cron':'0 7 1 1 *','if_exists':'keep'", "replaced"},
    {"'cron':'0 5 1 1 *','tz':'UTC'", "'cron':'0 5 1 1 *','tz':'Asia/Tokyo'", "replaced"},
    {"'cron':'0 5 1 1 *'", "'every':'1h','if_exists':'keep'", "replaced"},
    {"'every':'1h'", "'every':'2h'", "replaced"},
    {"'every':'1h','at':4102444800", "'every':'1h','at':4102444860", "replaced"},
    {"'every':'1h','after':60", "'every':'1h','after':60", "replaced"},
    {"'every':'1h'", "'every':'1h','durable':false", "replaced"},
};

static void assert_declared(Client *client, const char *name, const char *fields, Json *before,
                            const char *effect) {
    Json *reply =
        assert_effect(in_queue(client, "schedule", "'name':'%s',%s", name, fields), effect);
    assert_json(entry_named(client, name), "{'id':%" PRId64 "}", field_int(reply, "id"));
    if (strcmp(effect, "replaced") == 0) {
        ck_assert_int_ne(field_int(reply, "id"), field_int(before, "id"));
        return;
    }
    ck_assert_int_eq(field_int(reply, "id"), field_int(before, "id"));
    ck_assert_int_le(imaxabs(field_int(reply, "due_us") - field_int(before, "due_us")), MS);
}

TEST(a_repeated_declaration_edits_its_timer_also_after_a_restart) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    Json *before[LENGTH_OF(DECLARATIONS)];
    for (int i = 0; i < LENGTH_OF(DECLARATIONS); i++) {
        const char *first = DECLARATIONS[i].first;
        before[i] = in_queue(client, "schedule", "'name':'later%d',%s", i, first);
        assert_declared(client, text_format("now%d", i), DECLARATIONS[i].second,
                        in_queue(client, "schedule", "'name':'now%d',%s", i, first),
                        DECLARATIONS[i].effect);
    }
    tqd_restart(tqd);
    client = client_connect(tqd);
    for (int i = 0; i < LENGTH_OF(DECLARATIONS); i++)
        assert_declared(client, text_format("later%d", i), DECLARATIONS[i].second, before[i],
                        DECLARATIONS[i].effect);
}

TEST(an_edit_survives_a_crash) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    int64_t id = schedule(client, "'queue':'q','name':'a','every':'1h','data':1");
    schedule(client, "'queue':'q','name':'a','every':'1h','data':2,'max_attempts':3");
    tqd_kill(tqd);
    assert_json(entry_named(client_connect(tqd_resume(tqd)), "a"),
                "{'id':%" PRId64 ",'data':2,'max_attempts':3}", id);
}

TEST(a_timer_that_is_declared_more_often_than_its_period_still_runs) {
    Client *worker = roomy_worker(tqd_start());
    AWAIT((schedule(worker, "'queue':'q','name':'a','every':'300ms'"),
           client_poll_event(worker, 1) != NULL));
}

TEST(declaring_a_grid_that_began_in_the_past_repeats_no_run) {
    Client *worker = roomy_worker(tqd_start());
    const char *fields =
        text_format("'name':'a','every':'1d','at':%" PRId64, wall_us() / SECOND - 60);
    in_queue(worker, "schedule", "%s", fields);
    ack(worker, client_event(worker));
    assert_effect(in_queue(worker, "schedule", "%s", fields), "kept");
    assert_no_offer(worker);
}

TEST(declaring_the_same_count_does_not_refill_it) {
    Client *worker = roomy_worker(tqd_start());
    const char *fields = "'name':'a','every':'1d','after':0,'count':3,'if_exists':'keep'";
    in_queue(worker, "schedule", "%s", fields);
    ack(worker, client_event(worker));
    assert_effect(in_queue(worker, "schedule", "%s", fields), "kept");
    assert_json(entry_named(worker, "a"), "{'count':2,'total':3}");
}

static const char *const MENDS[] = {"'cron':'@yearly'", "'cron':'0 5 1 1 *'"};

TEST_EACH(a_retry_goes_out_with_the_mended_payload, MENDS) {
    Tqd *tqd = tqd_start();
    Client *worker = roomy_worker(tqd);
    schedule(worker, "'queue':'q','name':'a','cron':'@yearly','data':'broken'");
    Json *first = run_now(worker, "a");
    in_queue(worker, "configure", "'paused':true");
    retry(worker, first, "'after':'20ms'");
    in_queue(worker, "schedule", "'name':'a','data':'mended',%s", MENDS[_i]);
    in_queue(worker, "configure", "'paused':false");
    ack(worker, assert_json(client_event(worker), "{'data':'mended','due_us':%" PRId64 "}",
                            field_int(first, "due_us")));
    assert_no_offer(worker);
}

TEST(keep_keeps_a_timer_that_is_pending_or_ready) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    int64_t ready = make_ready(client, "a", "'data':1");
    int64_t pending = schedule(client, "'queue':'q','name':'b','after':'1h'");
    for (int i = 0; i < 3; i++)
        assert_json(in_queue(client, "schedule", "'names':['a','b'],'after':0,'if_exists':'keep'"),
                    "{'ids':[%" PRId64 ",%" PRId64 "],'kept':[0,1]}", ready, pending);
    Client *worker = roomy_worker(tqd);
    ack(worker, assert_json(client_event(worker), "{'data':1,'missed':null}"));
    assert_no_offer(worker);
}

#define UNIQUE "'name':'a','after':0,'unique':'1h'"

static void assert_is_taken(Client *client, int64_t id) {
    assert_json(assert_effect(in_queue(client, "schedule", UNIQUE), "kept"), "{'id':%" PRId64 "}",
                id);
}

TEST(a_unique_name_is_taken_in_each_state_and_after_a_crash) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    int64_t id = schedule(client, "'queue':'q','name':'a','after':'1h','unique':'1h'");
    assert_is_taken(client, id);
    in_queue(client, "trigger", "'name':'a'");
    await_state(client, "q", id, "ready");
    assert_is_taken(client, id);
    Client *worker = roomy_worker(tqd);
    Json *running = client_event(worker);
    assert_is_taken(client, id);
    int64_t before = wall_us();
    ack(worker, running);
    assert_is_taken(client, id);
    assert_no_offer(worker);

    assert_json(stats(client), "{'timers':0}");
    ck_assert_int_eq(count_listed(client, "'queue':'q'"), 0);
    Json *done = assert_json(list_all(client, "'queue':'q','state':'done'"),
                             "[{'state':'done','name':'a','id':%" PRId64 "}]", id);
    ck_assert_int_ge(field_int(done, "0.due_us"), before + HOUR - MS);
    tqd_kill(tqd);
    assert_is_taken(client_connect(tqd_resume(tqd)), id);
}

TEST(a_unique_name_is_free_when_its_time_is_up) {
    Client *worker = roomy_worker(tqd_start());
    const char *fields = "'name':'a','after':0,'unique':'200ms'";
    in_queue(worker, "schedule", "%s", fields);
    Json *running = client_event(worker);
    int64_t before = wall_us();
    ack(worker, running);
    AWAIT(!field_at(in_queue(worker, "schedule", "%s", fields), "kept"));
    ck_assert_int_ge(field_int(client_event(worker), "due_us"), before + 199 * MS);
}

static const char *const CANCELS[] = {"'name':'a'", "'prefix':'a'", "'all':true"};

TEST_EACH(cancel_frees_a_unique_name_for_good, CANCELS) {
    Tqd *tqd = tqd_start();
    Client *worker = roomy_worker(tqd);
    in_queue(worker, "schedule", UNIQUE);
    ack(worker, client_event(worker));
    assert_json(in_queue(worker, "cancel", "%s", CANCELS[_i]), "{'cancelled':0}");
    tqd_kill(tqd);
    assert_effect(in_queue(client_connect(tqd_resume(tqd)), "schedule", UNIQUE), "");
}

TEST(a_unique_job_that_failed_can_be_scheduled_again) {
    Client *worker = roomy_worker(tqd_start());
    in_queue(worker, "schedule", UNIQUE);
    settle(worker, "fail", client_event(worker), "");
    assert_json(in_queue(worker, "schedule", UNIQUE), "{'kept':null}");
    assert_json(client_event(worker), "{'attempt':1}");
}

TEST(a_batch_has_a_payload_for_each_timer) {
    Client *worker = roomy_worker(tqd_start());
    Json *reply = in_queue(worker, "schedule",
                           "'after':[0.01,0.02,0.03],'payloads':[{'n': [1.50]},null,'c']");
    ck_assert_int_eq(field_length(reply, "ids"), 3);
    const char *payloads[] = {"{\"n\":[1.50]}", "null", "\"c\""};
    for (int i = 0; i < 3; i++)
        assert_json(client_event(worker), "{'id':%" PRId64 ",'name':null,'data':%s}",
                    field_int(reply, text_format("ids.%d", i)), payloads[i]);
}

TEST(a_batch_says_which_names_were_kept_and_updated) {
    Client *client = fresh_client();
    assert_json(in_queue(client, "schedule", "'every':'1h','names':['a','b'],'payloads':[1,2]"),
                "{'kept':null,'updated':null}");
    assert_json(
        in_queue(client, "schedule", "'every':'1h','names':['c','b','a'],'payloads':[0,2,3]"),
        "{'kept':[1],'updated':[2]}");
    assert_json(entry_named(client, "a"), "{'data':3}");
    Json *reply = assert_json(
        in_queue(client, "schedule", "'after':'1h','unique':60,'names':['d','d'],'payloads':[1,2]"),
        "{'kept':[1]}");
    assert_json(entry_named(client, "d"), "{'id':%" PRId64 ",'data':1}", field_int(reply, "ids.1"));
}

TEST(a_bad_declaration_names_its_field_and_changes_nothing) {
    const char *cases[][2] = {
        {"'queue':'q','after':0,'unique':60", "unique"},
        {"'name':'a','after':0,'unique':60", "unique"},
        {"'queue':'q','name':'a','every':60,'unique':60", "unique"},
        {"'queue':'q','name':'a','after':0,'unique':-1", "unique"},
        {"'queue':'q','after':0,'payloads':[1],'data':1", "payloads"},
        {"'queue':'q','after':0,'payloads':[1],'name':'a'", "payloads"},
        {"'queue':'q','after':0,'payloads':[1],'names':['a','b']", "payloads"},
        {"'queue':'q','after':0,'payloads':{}", "payloads"},
        {"'queue':'q','after':[0,0],'payloads':[1]", "after"},
    };
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Json *reply =
            client_refused(client, "bad_request", "{'op':'schedule',%s}", with_quotes(cases[i][0]));
        assert_contains(field_text(reply, "message"), cases[i][1]);
    }
    client_refused(client, "too_large", "{'op':'schedule','queue':'q','after':0,'payloads':[%s1]}",
                   text_repeat("1,", 1024));
    client_refused(client, "too_large",
                   "{'op':'schedule','queue':'q','after':0,'payloads':[1,'%s']}",
                   text_repeat("x", 256 * KIB));
    assert_json(stats(client), "{'timers':0,'queues':[]}");
}
