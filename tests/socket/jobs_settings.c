/* A queue's settings: pause, concurrency, rate and the retry policy. */
#include "socket/jobs.h"
#include "socket/manager.h"

#define DEFAULTS                                                                                   \
    "{'paused':false,'concurrency':0,'rate':0,'per_us':1000000,'max_attempts':25,"                 \
    "'backoff_us':1000000,'max_backoff_us':3600000000,'history':100}"
#define CHANGES                                                                                    \
    "'paused':true,'concurrency':2,'rate':3,'per':'4s','max_attempts':5,'backoff':6,"              \
    "'max_backoff':'7s','history':8"
#define CHANGED                                                                                    \
    "{'paused':true,'concurrency':2,'rate':3,'per_us':4000000,'max_attempts':5,"                   \
    "'backoff_us':6000000,'max_backoff_us':7000000,'history':8}"

static Json *settings(Client *client) {
    return client_ok(client, "{'op':'configure','queue':'q'}");
}

TEST(settings_keep_an_empty_queue_in_being_until_they_are_reset) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    assert_json(settings(client), DEFAULTS);
    assert_json(stats(client), "{'queues':[]}");
    assert_json(in_queue(client, "configure", CHANGES), CHANGED);
    tqd_kill(tqd);
    client = client_connect(tqd_resume(tqd));
    assert_json(queue_stats(client), "{'timers':0,'paused':true,'settings':" CHANGED "}");
    assert_json(in_queue(client, "configure", "'rate':9"), "{'rate':9,'paused':true,'history':8}");
    assert_json(in_queue(client, "configure", "'reset':true"), DEFAULTS);
    assert_json(stats(client), "{'queues':[]}");
    tqd_kill(tqd);
    assert_json(stats(client_connect(tqd_resume(tqd))), "{'queues':[]}");
}

TEST(a_dry_run_changes_nothing_and_a_long_backoff_is_not_cut) {
    Client *client = fresh_client();
    in_queue(client, "configure", "'dry_run':true," CHANGES);
    assert_json(settings(client), DEFAULTS);
    assert_json(in_queue(client, "configure", "'backoff':'2h'"), "{'max_backoff_us':7200000000}");
}

TEST(a_bad_setting_is_named_and_changes_nothing) {
    const char *cases[][2] = {
        {"concurrency", "-1"}, {"rate", "1.5"},        {"per", "0"},
        {"max_attempts", "0"}, {"backoff", "-1"},      {"max_backoff", "\"1:30\""},
        {"reset", "\"yes\""},  {"history", "1000001"}, {"rat", "1"},
    };
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Json *reply = client_refused(client, "bad_request",
                                     "{'op':'configure','queue':'q','paused':true,'%s':%s}",
                                     cases[i][0], cases[i][1]);
        assert_contains(field_text(reply, "message"), cases[i][0]);
    }
    client_refused(client, "bad_request", "{'op':'configure','paused':true}");
    assert_json(settings(client), DEFAULTS);
}

TEST(a_pause_stops_offers_but_not_expiries_or_running_jobs) {
    Tqd *tqd = tqd_start();
    Client *worker = subscriber(tqd, "'queue':'q','prefetch':5");
    schedule(worker, "'queue':'q','after':0");
    Json *running = client_event(worker);
    in_queue(worker, "configure", "'paused':true");
    int64_t id = make_ready(worker, "a", "");
    ack(worker, running);
    assert_no_offer(worker);
    ck_assert_int_ge(field_int(queue_stats(worker), "oldest_ready_us"), 30 * MS);
    assert_sleeps(tqd);
    in_queue(worker, "configure", "'paused':false");
    assert_json(client_event(worker), "{'id':%" PRId64 ",'attempt':1}", id);
    assert_json(queue_stats(worker), "{'paused':null,'settings':null,'oldest_ready_us':null}");
}

TEST(concurrency_counts_all_subscribers_and_follows_a_change) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    in_queue(client, "configure", "'concurrency':2");
    schedule_many(client, "", 10, "'queue':'q','after':0");
    Client *one = subscriber(tqd, "'queue':'q'");
    Json *running = client_event(one);
    Client *other = subscriber(tqd, "'queue':'q','prefetch':10");
    client_event(other);
    assert_no_offer(other);
    in_queue(one, "unsubscribe", "%s", "");
    ack(one, running);
    client_event(other);
    assert_no_offer(other);

    in_queue(client, "configure", "'concurrency':3");
    running = client_event(other);
    in_queue(client, "configure", "'concurrency':2");
    ack(other, running);
    assert_no_offer(other);
    assert_json(queue_stats(client), "{'leased':2,'ready':6}");
}

TEST(no_stretch_of_time_has_more_offers_than_the_rate) {
    enum {
        RATE = 3,
        JOBS = 12
    };
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd), *worker = subscriber(tqd, "'queue':'q','prefetch':100");
    in_queue(client, "configure", "'rate':%d,'per':'100ms'", RATE);
    /* One early offer, so that a limit which counted in fixed windows would let a burst through. */
    schedule(client, "'queue':'q','after':0");
    schedule_many(client, "", JOBS - 1, "'queue':'q','after':'80ms'");
    int64_t offered[JOBS];
    for (int i = 0; i < JOBS; i++) {
        offered[i] = field_int(client_event(worker), "fired_us");
        if (i >= RATE)
            ck_assert_int_ge(offered[i] - offered[i - RATE], 100 * MS - 100);
    }
}

TEST(the_rate_counts_retries_and_all_subscribers_and_lets_the_daemon_sleep) {
    Tqd *tqd = tqd_start();
    Client *one = subscriber(tqd, "'queue':'q'");
    in_queue(one, "configure", "'rate':2,'per':'1h'");
    schedule(one, "'queue':'q','after':0");
    retry(one, client_event(one), "'after':0");
    ack(one, client_event(one));
    client_close(one);
    Client *other = subscriber(tqd, "'queue':'q'");
    make_ready(other, "a", "");
    assert_no_offer(other);
    assert_sleeps(tqd);
    in_queue(other, "configure", "'rate':0");
    assert_json(client_event(other), "{'name':'a'}");
}

TEST(a_timers_own_max_attempts_beats_the_queues_even_if_it_is_25) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    schedule(client, "'queue':'q','name':'own','after':'1h','max_attempts':25");
    schedule(client, "'queue':'q','name':'plain','after':'1h'");
    in_queue(client, "configure", "'max_attempts':1");
    tqd_restart(tqd);
    Client *worker = subscriber(tqd, "'queue':'q'");
    retry(worker, run_now(worker, "own"), "'after':'1h'");
    retry(worker, run_now(worker, "plain"), "'after':'1h'");
    assert_json(entry_named(worker, "own"), "{'state':'pending','max_attempts':25}");
    assert_json(entry_named(worker, "plain"), "{'state':'failed','max_attempts':null}");
}

TEST(the_wait_doubles_from_backoff_to_max_backoff) {
    const int64_t waits[] = {100 * SECOND, 200 * SECOND, 400 * SECOND, 500 * SECOND, 500 * SECOND};
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    in_queue(worker, "configure", "'backoff':100,'max_backoff':500");
    schedule(worker, "'queue':'q','name':'a','after':0");
    for (int i = 0; i < LENGTH_OF(waits); i++) {
        Json *event = client_event(worker);
        int64_t before = wall_us();
        retry(worker, event, "");
        int64_t due = field_int(entry_named(worker, "a"), "due_us");
        ck_assert_int_ge(due, before + waits[i] - MS);
        ck_assert_int_le(due, wall_us() + waits[i] * 3 / 2 + MS);
        in_queue(worker, "reschedule", "'name':'a','after':0");
    }
}

static Tqd *managed_daemon(Manager **manager) {
    *manager = manager_new(NULL);
    manager_start(*manager);
    return (*manager)->tqd;
}

TEST(a_handover_keeps_what_the_rate_has_used) {
    Manager *manager;
    Client *worker = subscriber(managed_daemon(&manager), "'queue':'q'");
    in_queue(worker, "configure", "'rate':1,'per':'1h'");
    schedule(worker, "'queue':'q','after':0");
    ack(worker, client_event(worker));
    manager_restart(manager);
    make_ready(worker, "a", "");
    assert_no_offer(worker);
}

TEST(a_handover_keeps_limits_running_names_the_history_and_observers) {
    Manager *manager;
    Tqd *tqd = managed_daemon(&manager);
    Client *worker = subscriber(tqd, "'queue':'q','prefetch':5"), *observer = client_connect(tqd);
    in_queue(worker, "configure", "'concurrency':2");
    schedule(worker, "'queue':'q','name':'once','after':0,'unique':'1h','durable':false");
    ack(worker, client_event(worker));
    schedule(worker, "'queue':'q','name':'a','after':0");
    Json *running = client_event(worker);
    make_ready(worker, "a", "");
    in_queue(observer, "observe", "%s", "");

    manager_restart(manager);
    assert_no_offer(worker);
    assert_json(runs_of(worker, ""), "[{'name':'once'}]");
    assert_effect(in_queue(worker, "schedule", "'name':'once','after':0,'unique':'1h'"), "kept");
    schedule(worker, "'queue':'q','name':'b','after':0");
    assert_json(client_event(worker), "{'name':'b'}");
    assert_json(client_event(observer), "{'name':'b','what':'expired'}");
    make_ready(worker, "c", "");
    assert_no_offer(worker);
    ack(worker, running);
    client_event(worker);
    assert_no_offer(worker);
}

TEST(settings_are_charged_to_their_user) {
    Client *client = client_connect(tqd_start(.args = STRINGS("--user-memory", "1M")));
    for (int i = 0; i < 100000; i++) {
        client_send(client, "{'op':'configure','queue':'%d','paused':true}", i);
        const char *reply = client_line(client);
        if (strstr(reply, "quota_exceeded"))
            return;
        REQUIRE(strstr(reply, "\"ok\":true"), "%s", reply);
    }
    ck_abort_msg("the quota never stopped the settings");
}

TEST_AS_ROOT(the_controls_of_another_users_queue_are_forbidden) {
    const char *requests[] = {
        "'op':'configure'", "'op':'configure','paused':true", "'op':'history'",
        "'op':'observe'",   "'op':'trigger','name':'a'",      "'op':'reclaim','id':1,'due_us':1"};
    Tqd *tqd = tqd_start();
    Client *owner = client_connect_as(tqd, &ann), *other = client_connect_as(tqd, &eve);
    in_queue(owner, "subscribe", "%s", "");
    in_queue(other, "subscribe", "%s", "");
    in_queue(other, "observe", "%s", "");
    in_queue(other, "configure", "'paused':true");
    schedule(owner, "'queue':'q','name':'a','after':0");
    ack(owner, client_event(owner));
    for (int i = 0; i < LENGTH_OF(requests); i++) {
        const char *request = with_quotes(requests[i]);
        client_refused(other, "forbidden", "{%s,'queue':'q','uid':%u}", request, ann.uid);
        client_refused(other, "forbidden", "{%s,'queue':'q','gid':%u}", request, TEAM_GID);
    }
    assert_json(runs_of(other, ""), "[]");
    assert_no_offer(other);

    in_queue(other, "configure", "'paused':false");
    in_queue(other, "unobserve", "%s", "");
    schedule(other, "'queue':'q','after':0");
    client_refused(other, "forbidden",
                   "{'op':'ack','receipt':%" PRId64 ",'then':[{'queue':'q','uid':%u,'after':0}]}",
                   field_int(client_event(other), "receipt"), ann.uid);
}
