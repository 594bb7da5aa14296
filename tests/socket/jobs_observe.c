/* Observers see all that happens in a queue, and change nothing. */
#include "socket/jobs.h"

static Client *new_observer(const Tqd *tqd) {
    Client *observer = client_connect(tqd);
    client_ok(observer, "{'op':'observe','queue':'q'}");
    return observer;
}

static Json *assert_observed(Client *observer, const char *what) {
    return assert_json(client_event(observer),
                       "{'event':'observed','what':'%s','queue':'q','receipt':null}", what);
}

TEST(an_observer_sees_each_step_of_a_job) {
    Tqd *tqd = tqd_start();
    Client *observer = new_observer(tqd), *lost = subscriber(tqd, "'queue':'q'");
    int64_t before = wall_us();
    Json *job = in_queue(lost, "schedule", "'name':'a','after':0,'data':[1]");
    Json *expired = assert_json(assert_observed(observer, "expired"),
                                "{'id':%" PRId64 ",'name':'a','data':[1],'dropped':null}",
                                field_int(job, "id"));
    ck_assert_int_ge(field_int(expired, "at_us"), before);
    assert_json(assert_observed(observer, "offered"),
                "{'attempt':1,'data':[1],'due_us':%" PRId64 "}",
                field_int(client_event(lost), "due_us"));
    client_close(lost);
    assert_observed(observer, "lapsed");

    Client *worker = subscriber(tqd, "'queue':'q'");
    const char *steps[][3] = {
        {"release", "", "released"},
        {"retry", "'after':0,'reason':'busy'", "retried"},
        {"fail", "'reason':'busy'", "failed"},
    };
    for (int i = 0; i < LENGTH_OF(steps); i++) {
        settle(worker, steps[i][0], client_event(worker), steps[i][1]);
        assert_observed(observer, "offered");
        assert_json(assert_observed(observer, steps[i][2]), "{'data':null,'reason':%s}",
                    i ? "\"busy\"" : "null");
    }
    ack(worker, run_now(worker, "a"));
    assert_observed(observer, "expired");
    assert_observed(observer, "offered");
    assert_observed(observer, "acked");
}

TEST(an_observer_sees_a_skipped_expiry) {
    Tqd *tqd = tqd_start();
    Client *observer = new_observer(tqd), *worker = subscriber(tqd, "'queue':'q'");
    schedule(worker, "'queue':'q','at':'2020-01-01','max_late':'1h'");
    AWAIT(strcmp(field_text(client_event(observer), "what"), "skipped") == 0);
    assert_no_offer(worker);
}

TEST(looking_takes_nothing) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd), *one = new_observer(tqd), *other = new_observer(tqd);
    client_ok(one, "{'op':'observe','queue':'q'}");
    schedule(client, "'queue':'r','after':0");
    schedule_many(client, "", 20, "'queue':'q','after':0,'max_attempts':1");
    for (int i = 0; i < 20; i++) {
        assert_observed(one, "expired");
        assert_observed(other, "expired");
    }
    assert_no_offer(one);
    client_close(one);
    client_ok(other, "{'op':'unobserve','queue':'q'}");
    AWAIT(stat_of(client, "connections") == 2);
    ck_assert_int_eq(count_listed(client, "'queue':'q','state':'ready'"), 20);
    make_ready(client, "unseen", "");
    assert_no_offer(other);
}

TEST(an_observer_that_falls_behind_delays_nobody_and_is_told_its_losses) {
    enum {
        JOBS = 2000
    };
    Tqd *tqd = tqd_start();
    Client *observer = new_observer(tqd), *client = client_connect(tqd);
    schedule_many(client, "", JOBS,
                  text_format("'queue':'q','after':0,'durable':false,'data':'%s'",
                              text_repeat("x", 20 * KIB)));
    AWAIT(field_int(queue_stats(client), "ready") == JOBS);
    int64_t seen = 0, dropped = 0;
    while (seen + dropped < JOBS) {
        const char *line = client_line(observer);
        seen += strstr(line, "\"what\":\"expired\"") != NULL;
        dropped += raw_int(line, "dropped");
    }
    ck_assert_int_eq(seen + dropped, JOBS);
    ck_assert_int_gt(dropped, 0);
    make_ready(client, "later", "");
    assert_json(assert_observed(observer, "expired"), "{'name':'later','dropped':null}");
}

TEST(a_queue_has_at_most_64_observers) {
    Tqd *tqd = tqd_start();
    Client *last = NULL, *client = client_connect(tqd);
    for (int i = 0; i < 64; i++)
        last = new_observer(tqd);
    Json *reply = assert_json(client_call(client, "{'op':'observe','queue':'q'}"), "{'ok':false}");
    assert_contains(field_text(reply, "message"), "64");
    client_ok(last, "{'op':'unobserve','queue':'q'}");
    client_ok(client, "{'op':'observe','queue':'q'}");
}
