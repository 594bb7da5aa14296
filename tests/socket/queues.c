/* Queue timers: delivery, subscribers, names and cancelling. */
#include "socket/helpers.h"

TEST(an_expiry_waits_for_a_subscriber_and_ends_with_its_ack) {
    Tqd *tqd = tqd_start();
    Client *producer = client_connect(tqd);
    Json *reply =
        client_ok(producer, "{'op':'schedule','queue':'q','after':'10ms','name':'a','data':1}");
    int64_t id = field_int(reply, "id");
    client_close(producer);
    Client *worker = client_connect(tqd);
    await_state(worker, "q", id, "ready");
    client_send(worker, "{'op':'subscribe','queue':'q'}");
    ck_assert_str_eq(client_line(worker), "{\"ok\":true}");
    Json *event = assert_json(client_event(worker),
                              "{'id':%" PRId64 ",'due_us':%" PRId64
                              ",'queue':'q','name':'a','data':1,'attempt':1,"
                              "'uid':null,'gid':null,'last':null,'missed':null}",
                              id, field_int(reply, "due_us"));
    assert_json(entry_of(worker, "q", id), "{'state':'leased','attempts':1}");
    ack(worker, event);
    assert_json(stats(worker), "{'timers':0,'acked':1}");
}

TEST(a_subscriber_gets_the_reply_before_the_event_of_its_own_timer) {
    Client *client = subscriber(tqd_start(), "'queue':'q'");
    for (int i = 0; i < 10; i++) {
        client_send(client,
                    "{'op':'schedule','queue':'other','after':60}\n"
                    "{'op':'schedule','queue':'q','after':0,'durable':%s}",
                    i % 2 ? "true" : "false");
        assert_json(parse_json(client_line(client)), "{'ok':true}");
        assert_json(parse_json(client_line(client)), "{'ok':true}");
        ack(client, client_event(client));
    }
}

TEST(prefetch_bounds_what_is_held_and_can_be_changed) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    client_ok(worker, "{'op':'schedule','queue':'q','names':['a','b','c','d','e'],'at':['@1','@2','"
                      "@3','@4','@5']}");
    Json *first = assert_json(client_event(worker), "{'name':'a'}");
    assert_quiet(worker, 20);
    client_ok(worker, "{'op':'subscribe','queue':'q','prefetch':3}");
    Json *second = assert_json(client_event(worker), "{'name':'b'}");
    Json *third = assert_json(client_event(worker), "{'name':'c'}");
    client_ok(worker, "{'op':'subscribe','queue':'q','prefetch':2}");
    ack(worker, first);
    assert_quiet(worker, 20);
    assert_json(stats(worker), "{'queues':[{'subscribers':1,'leased':2,'ready':2}]}");
    assert_json(client_ok(worker, "{'op':'ack','receipts':[%" PRId64 ",%" PRId64 ",%" PRId64 "]}",
                          field_int(first, "receipt"), field_int(second, "receipt"),
                          field_int(third, "receipt")),
                "{'acked':2}");
    assert_json(client_event(worker), "{'name':'d'}");
    assert_json(client_event(worker), "{'name':'e'}");
}

TEST(subscribers_take_turns) {
    Tqd *tqd = tqd_start();
    Client *workers[3], *producer = client_connect(tqd);
    for (int i = 0; i < 3; i++)
        workers[i] = subscriber(tqd, "'queue':'q','prefetch':100");
    for (int i = 0; i < 9; i++)
        await_state(producer, "q", schedule(producer, "'queue':'q','after':0"), "leased");
    schedule_many(producer, "", 30, "'queue':'q','after':0");
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 13; j++)
            client_event(workers[i]);
        assert_quiet(workers[i], 0);
    }
}

TEST(each_subscription_of_a_connection_has_its_own_prefetch) {
    Client *worker = subscriber(tqd_start(), "'queue':'a'");
    client_ok(worker, "{'op':'subscribe','queue':'b'}");
    client_ok(worker, "{'op':'schedule','queue':'a','names':['x','y'],'after':0}");
    assert_json(client_event(worker), "{'queue':'a'}");
    schedule(worker, "'queue':'A','after':0");
    schedule(worker, "'queue':'b','name':'x','after':0");
    assert_json(client_event(worker), "{'queue':'b'}");
    assert_quiet(worker, 10);
}

TEST(after_unsubscribe_held_deliveries_can_be_settled) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','prefetch':2");
    client_ok(worker, "{'op':'schedule','queue':'q','names':['a','b','c'],'after':0}");
    Json *first = client_event(worker), *second = client_event(worker);
    client_ok(worker, "{'op':'unsubscribe','queue':'q'}");
    client_ok(worker, "{'op':'unsubscribe','queue':'unknown'}");
    ack(worker, first);
    retry(worker, second, "'after':0");
    assert_quiet(worker, 20);
    assert_json(stats(worker), "{'queues':[{'queue':'q','subscribers':0,'ready':2}]}");
}

TEST(what_is_held_still_counts_after_subscribing_anew) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    client_ok(worker, "{'op':'schedule','queue':'q','names':['a','b'],'after':0}");
    Json *held = client_event(worker);
    client_ok(worker, "{'op':'unsubscribe','queue':'q'}");
    client_ok(worker, "{'op':'subscribe','queue':'q'}");
    assert_quiet(worker, 10);
    ack(worker, held);
    assert_json(client_event(worker), "{'name':'b'}");
}

TEST(a_queue_exists_while_something_refers_to_it) {
    Client *client = subscriber(tqd_start(), "'queue':'q'");
    ck_assert_int_eq(count_listed(client, "'queue':'other'"), 0);
    client_ok(client, "{'op':'cancel','queue':'other','all':true}");
    assert_json(stats(client), "{'queues':[{'queue':'q','timers':0}]}");
    schedule(client, "'queue':'q','after':60");
    client_ok(client, "{'op':'unsubscribe','queue':'q'}");
    assert_json(stats(client), "{'queues':[{'queue':'q','timers':1}]}");
    client_ok(client, "{'op':'cancel','queue':'q','all':true}");
    assert_json(stats(client), "{'queues':[]}");
}

TEST(a_half_close_gives_deliveries_back_without_an_attempt) {
    Tqd *tqd = tqd_start();
    schedule(client_connect(tqd), "'queue':'q','after':0,'max_attempts':1");
    for (int i = 0; i < 3; i++) {
        Client *worker = subscriber(tqd, "'queue':'q'");
        assert_json(client_event(worker), "{'attempt':1}");
        client_half_close(worker);
        ck_assert_int_eq(client_await_end(worker), 0);
    }
}

TEST(an_ack_just_before_a_close_counts) {
    Tqd *tqd = tqd_start();
    Client *observer = client_connect(tqd), *worker = subscriber(tqd, "'queue':'q'");
    schedule(observer, "'queue':'q','after':0");
    write_text(worker, quoted("{'op':'ack','receipt':%" PRId64 "}",
                              field_int(client_event(worker), "receipt")));
    client_close(worker);
    AWAIT(stat_of(observer, "timers") == 0);
}

TEST(a_replaced_timer_still_delivers_the_expiry_that_happened) {
    Client *client = fresh_client();
    schedule(client, "'queue':'q','name':'a','after':60,'data':'never'");
    int64_t old = schedule(client, "'queue':'q','name':'a','after':0,'every':'1h','data':'old'");
    await_state(client, "q", old, "ready");
    Json *reply =
        client_ok(client, "{'op':'schedule','queue':'q','name':'a','after':60,'data':'new'}");
    assert_json(reply, "{'replaced':true}");
    assert_json(entry_of(client, "q", old), "{'replaced':true,'name':'a','next_us':null}");
    ck_assert_int_eq(count_listed(client, "'queue':'q','name':'a'"), 2);
    client_ok(client, "{'op':'subscribe','queue':'q'}");
    retry(client, assert_json(client_event(client), "{'name':'a','data':'old'}"), "'after':0");
    ack(client, assert_json(client_event(client), "{'data':'old','attempt':2}"));
    assert_json(list_all(client, "'queue':'q'"), "[{'data':'new','replaced':null}]");
}

TEST(keep_applies_to_a_timer_that_is_ready) {
    Client *client = fresh_client();
    int64_t once = schedule(client, "'queue':'q','name':'once','after':0");
    int64_t repeats = schedule(client, "'queue':'q','name':'repeats','after':0,'every':'1h'");
    await_state(client, "q", repeats, "ready");
    Json *reply = client_ok(
        client,
        "{'op':'schedule','queue':'q','names':['once','repeats'],'after':60,'if_exists':'keep'}");
    assert_json(reply, "{'kept':[0,1]}");
    ck_assert_int_eq(field_int(reply, "ids.0"), once);
    ck_assert_int_eq(field_int(reply, "ids.1"), repeats);
    ck_assert_int_eq(stat_of(client, "timers"), 2);
}

TEST(cancel_by_name_covers_replaced_timers_that_owe_an_expiry) {
    const char *selectors[] = {"\"name\":\"ab\"", "\"names\":[\"ab\"]", "\"prefix\":\"a\"",
                               "\"all\":true"};
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    for (int i = 0; i < LENGTH_OF(selectors); i++) {
        schedule(worker, "'queue':'q','name':'ab','after':0");
        Json *held = client_event(worker);
        await_state(worker, "q", schedule(worker, "'queue':'q','name':'ab','after':0"), "ready");
        schedule(worker, "'queue':'q','name':'ab','after':60");
        assert_json(client_ok(worker, "{'op':'cancel','queue':'q',%s}", selectors[i]),
                    "{'cancelled':3,'in_flight':1}");
        ck_assert_int_eq(count_listed(worker, "'queue':'q'"), 0);
        ack(worker, held);
    }
    assert_quiet(worker, 10);
}

TEST(a_cancelled_delivery_uses_prefetch_until_settled_and_never_returns) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    client_ok(worker, "{'op':'schedule','queue':'q','names':['a','b'],'after':0,'every':'1h'}");
    Json *held = client_event(worker);
    assert_json(client_ok(worker, "{'op':'cancel','queue':'q','name':'a'}"),
                "{'cancelled':1,'in_flight':1}");
    assert_json(
        client_ok(worker, "{'op':'cancel','queue':'q','id':%" PRId64 "}", field_int(held, "id")),
        "{'cancelled':0}");
    assert_quiet(worker, 10);
    assert_json(client_ok(worker, "{'op':'retry','receipt':%" PRId64 ",'after':0}",
                          field_int(held, "receipt")),
                "{'retried':0}");
    ack(worker, assert_json(client_event(worker), "{'name':'b'}"));
    assert_quiet(worker, 10);
}

TEST(a_cancelled_delivery_does_not_return_when_its_holder_leaves) {
    Tqd *tqd = tqd_start();
    Client *worker = subscriber(tqd, "'queue':'q'");
    schedule(worker, "'queue':'q','after':0");
    client_event(worker);
    Client *other = subscriber(tqd, "'queue':'q'");
    client_ok(other, "{'op':'cancel','queue':'q','all':true}");
    client_close(worker);
    AWAIT(stat_of(other, "connections") == 1);
    assert_quiet(other, 10);
}

TEST(a_one_shot_timer_that_has_expired_cannot_be_moved) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    Json *reply = client_ok(
        worker,
        "{'op':'schedule','queue':'q','names':['leased','ready','pending'],'after':[0,0,60]}");
    await_state(worker, "q", field_int(reply, "ids.1"), "ready");
    client_event(worker);
    assert_json(
        client_ok(
            worker,
            "{'op':'reschedule','queue':'q','names':['leased','ready','pending'],'after':70}"),
        "{'rescheduled':1}");
    assert_json(stats(worker), "{'queues':[{'pending':1,'ready':1,'leased':1}]}");
}

TEST(max_late_skips_what_was_not_offered_in_time) {
    Client *client = fresh_client();
    Json *late = client_ok(client, "{'op':'schedule','queue':'q','after':0,'max_late':'20ms'}");
    schedule(client, "'queue':'q','at':'@1000','max_late':'1h'");
    schedule(client, "'queue':'q','after':0,'max_late':'1h','name':'in time'");
    await_wall_time(field_int(late, "due_us") + 20 * MS);
    client_ok(client, "{'op':'subscribe','queue':'q','prefetch':5}");
    assert_json(client_event(client), "{'name':'in time'}");
    assert_json(stats(client), "{'skipped':2,'timers':1}");
}

TEST(max_late_does_not_apply_to_a_redelivery) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    schedule(worker, "'queue':'q','after':0,'max_late':'500ms','durable':false");
    retry(worker, client_event(worker), "'after':'510ms'");
    assert_json(client_event(worker), "{'attempt':2}");
}

TEST(a_skipped_expiry_is_counted_in_the_next_event) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    int64_t first = wall_us() - 2 * HOUR - HOUR / 2;
    int64_t id = schedule(
        worker, "'queue':'q','name':'a','every':'1h','at':%" PRId64 "e-6,'max_late':'1m'", first);
    AWAIT(stat_of(worker, "skipped") > 0);
    assert_json(entry_of(worker, "q", id), "{'state':'pending','due_us':%" PRId64 "}",
                first + 3 * HOUR);
    client_ok(worker, "{'op':'reschedule','queue':'q','name':'a','after':0}");
    assert_json(client_event(worker), "{'missed':3}");
}

TEST(a_subscriber_that_stops_reading_leaves_the_work_to_others) {
    Tqd *tqd = tqd_start();
    Client *stuck = subscriber(tqd, "'queue':'q','prefetch':100000"),
           *producer = client_connect(tqd);
    schedule_many(
        producer, "", 1000,
        text_format("'queue':'q','durable':false,'after':0,'data':'%s'", text_repeat("x", 10000)));
    Client *worker = subscriber(tqd, "'queue':'q'");
    for (int i = 0; i < 800; i++)
        ack(worker, client_event(worker));
    client_close(stuck);
    for (int i = 0; i < 200; i++)
        ack(worker, client_event(worker));
    ck_assert_int_eq(stat_of(worker, "timers"), 0);
}
