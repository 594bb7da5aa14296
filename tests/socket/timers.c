/* Connection timers: schedule, cancel and reschedule, singly and in batches. */
#include "socket/helpers.h"

TEST(an_event_repeats_its_reply_and_has_no_fields_that_do_not_apply) {
    Client *client = fresh_client();
    int64_t before = wall_us();
    Json *reply = client_ok(client, "{'op':'schedule','after':'30ms'}");
    int64_t due = field_int(reply, "due_us");
    ck_assert(due >= before + 29 * MS && due <= wall_us() + 31 * MS);
    Json *event = client_event(client);
    assert_json(event, "{'event':'expired','id':%" PRId64 ",'due_us':%" PRId64 "}",
                field_int(reply, "id"), due);
    ck_assert_int_ge(field_int(event, "fired_us"), due);
    ck_assert_int_eq(json_object_object_length(event), 4);
    ck_assert_int_eq(json_object_object_length(reply), 3);
    ck_assert_int_eq(stat_of(client, "timers"), 0);
}

TEST(a_deadline_in_the_past_fires_at_once_but_after_the_reply) {
    const char *times[] = {"\"after\":0", "\"after\":-5",   "\"after\":\"-1h\"",
                           "\"at\":0",    "\"at\":\"@-1\"", "\"at\":\"1999-12-31\""};
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(times); i++) {
        client_send(client, "{'op':'schedule',%s}", times[i]);
        Json *reply = assert_json(parse_json(client_line(client)), "{'ok':true}");
        assert_json(client_event(client), "{'id':%" PRId64 "}", field_int(reply, "id"));
    }
}

TEST(distant_timers_are_kept_and_silent) {
    Client *client = fresh_client();
    const char *times[] = {"\"after\":\"30 days\"", "\"after\":\"5200w\"", "\"at\":\"2140-01-01\""};
    for (int i = 0; i < LENGTH_OF(times); i++) {
        schedule(client, "%s", times[i]);
        schedule(client, "%s,'queue':'q'", times[i]);
    }
    client_ok(client, "{'op':'subscribe','queue':'q'}");
    assert_quiet(client, 50);
    ck_assert_int_eq(count_listed(client, "'all':true,'state':'pending'"), 6);
}

TEST(ids_are_never_reused_and_stale_ones_match_nothing) {
    Client *client = fresh_client();
    int64_t ids[200];
    for (int i = 0; i < LENGTH_OF(ids); i++) {
        ids[i] = schedule(client, "'after':60,'name':'a'");
        REQUIRE(ids[i] > 0 && ids[i] < INT64_C(1) << 53, "an id is out of range");
        for (int j = 0; j < i; j++)
            REQUIRE(ids[i] != ids[j], "id %" PRId64 " came twice", ids[i]);
    }
    for (int i = 0; i < LENGTH_OF(ids); i++)
        assert_json(client_ok(client, "{'op':'cancel','id':%" PRId64 "}", ids[i]),
                    "{'cancelled':%d}", i == LENGTH_OF(ids) - 1);
    assert_json(client_ok(client, "{'op':'cancel','id':9007199254740991}"), "{'cancelled':0}");
}

TEST(a_name_is_replaced_under_a_new_id) {
    Client *client = fresh_client();
    client_send(client, "{'op':'schedule','name':'a','after':60,'data':1}");
    client_send(client, "{'op':'schedule','name':'a','after':0,'data':2,'if_exists':'Replace'}");
    Json *first = assert_json(client_reply(client), "{'replaced':null}");
    Json *second = assert_json(client_reply(client), "{'replaced':true}");
    ck_assert_int_ne(field_int(first, "id"), field_int(second, "id"));
    assert_json(client_event(client), "{'id':%" PRId64 ",'name':'a','data':2}",
                field_int(second, "id"));
    ck_assert_int_eq(stat_of(client, "timers"), 0);
    assert_json(client_ok(client, "{'op':'schedule','name':'a','after':60}"), "{'replaced':null}");
}

TEST(keep_leaves_a_timer_that_has_an_expiry_ahead) {
    Client *client = fresh_client();
    Json *first =
        client_ok(client, "{'op':'schedule','name':'a','after':60,'if_exists':'keep','data':1}");
    assert_json(first, "{'kept':null}");
    assert_json(
        client_ok(client, "{'op':'schedule','name':'a','after':0,'if_exists':'KEEP','data':2}"),
        "{'kept':true,'replaced':null,'id':%" PRId64 ",'due_us':%" PRId64 "}",
        field_int(first, "id"), field_int(first, "due_us"));
    assert_json(list_all(client, ""), "[{'data':1}]");
}

TEST(cancel_takes_each_kind_of_selector) {
    Client *client = fresh_client();
    int64_t id = schedule(client, "'after':60");
    schedule(client, "'every':60");
    client_ok(client, "{'op':'schedule','after':60,'names':['a','ab','abc','b','ba','A']}");
    schedule(client, "'after':60,'name':'ab','queue':'q'");
    assert_json(client_ok(client, "{'op':'cancel','id':%" PRId64 "}", id),
                "{'cancelled':1,'in_flight':null}");
    assert_json(client_ok(client, "{'op':'cancel','name':'b'}"), "{'cancelled':1}");
    assert_json(client_ok(client, "{'op':'cancel','name':'b'}"), "{'cancelled':0}");
    assert_json(client_ok(client, "{'op':'cancel','prefix':'ab'}"), "{'cancelled':2}");
    assert_json(client_ok(client, "{'op':'cancel','prefix':'*'}"), "{'cancelled':0}");
    assert_json(client_ok(client, "{'op':'cancel','state':'FAILED'}"), "{'cancelled':0}");
    assert_json(client_ok(client, "{'op':'cancel','all':true}"), "{'cancelled':4}");
    assert_json(list_all(client, "'all':true"), "[{'queue':'q'}]");
}

TEST(a_wide_cancel_covers_what_came_before_it_and_nothing_after) {
    Client *client = fresh_client();
    schedule_many(client, "a", 50000, "'after':'1h'");
    schedule_many(client, "b", 50000, "'after':'1h'");
    client_send(client, "{'op':'cancel','prefix':'a'}\n{'op':'schedule','name':'a1','after':60}\n"
                        "{'op':'cancel','all':true}\n{'op':'schedule','name':'b1','after':60}");
    assert_json(client_reply(client), "{'cancelled':50000}");
    assert_json(client_reply(client), "{'ok':true,'replaced':null}");
    assert_json(client_reply(client), "{'cancelled':50001}");
    assert_json(client_reply(client), "{'ok':true,'replaced':null}");
    assert_json(list_all(client, ""), "[{'name':'b1'}]");
}

TEST(timers_of_another_scope_are_unknown) {
    Tqd *tqd = tqd_start();
    Client *owner = client_connect(tqd), *other = client_connect(tqd);
    int64_t ids[] = {schedule(owner, "'after':60,'name':'a'"),
                     schedule(owner, "'after':60,'name':'a','queue':'q'")};
    const char *scopes[] = {"", ",\"queue\":\"other\""};
    for (int i = 0; i < 4; i++) {
        const char *target = quoted("'id':%" PRId64 "%s", ids[i % 2], scopes[i / 2]);
        assert_json(client_ok(other, "{'op':'cancel',%s}", target), "{'cancelled':0}");
        assert_json(client_ok(other, "{'op':'reschedule','after':0,%s}", target),
                    "{'rescheduled':0}");
        ck_assert_int_eq(count_listed(other, target), 0);
    }
    assert_json(client_ok(other, "{'op':'schedule','after':60,'name':'a'}"), "{'replaced':null}");
    assert_json(client_ok(other, "{'op':'cancel','all':true}"), "{'cancelled':1}");
    ck_assert_int_eq(stat_of(owner, "timers"), 2);
}

TEST(timers_end_with_their_connection) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd), *observer = client_connect(tqd);
    schedule_many(client, "t", 20000, "'after':'1h'");
    schedule(client, "'every':'1ms'");
    client_close(client);
    AWAIT(stat_of(observer, "timers") == 0);
    assert_quiet(client_connect(tqd), 10);
}

TEST(reschedule_moves_a_timer_between_clocks_and_keeps_the_rest) {
    Client *client = fresh_client();
    int64_t id = schedule(client, "'after':60,'name':'a','data':[1],'slack':'1ms'");
    assert_json(
        client_ok(client,
                  "{'op':'reschedule','name':'a','at':'2100-01-01 09:00','tz':'Asia/Tokyo'}"),
        "{'rescheduled':1}");
    assert_json(entry_of(client, NULL, id), "{'clock':'wall','due_us':%" PRId64 ",'slack_us':1000}",
                YEAR_2100_US);
    assert_json(client_ok(client, "{'op':'reschedule','id':%" PRId64 ",'after':'10ms'}", id),
                "{'rescheduled':1}");
    assert_json(client_event(client), "{'id':%" PRId64 ",'name':'a','data':[1]}", id);
    assert_json(client_ok(client, "{'op':'reschedule','name':'a','after':1}"), "{'rescheduled':0}");
}

TEST(a_timer_that_is_put_off_does_not_fire_at_its_old_time) {
    Client *client = fresh_client();
    client_send(
        client,
        "{'op':'schedule','after':'200ms','name':'a'}\n{'op':'reschedule','name':'a','after':60}");
    client_reply(client);
    assert_json(client_reply(client), "{'rescheduled':1}");
    assert_quiet(client, 200);
}

TEST(slack_bounds_the_delay_and_leaves_the_deadline) {
    Client *client = fresh_client();
    Json *reply = client_ok(client, "{'op':'schedule','after':'10ms','slack':'100ms'}");
    Json *event =
        assert_json(client_event(client), "{'due_us':%" PRId64 "}", field_int(reply, "due_us"));
    ck_assert_int_ge(field_int(event, "fired_us"), field_int(event, "due_us"));
}

static int64_t jitter_of(Client *client, const char *name) {
    Json *reply = client_ok(
        client, "{'op':'schedule','at':4102444800,'jitter':'22h','queue':'q','name':%s}", name);
    int64_t offset = field_int(reply, "due_us") - YEAR_2100_US;
    ck_assert(offset >= 0 && offset < 22 * HOUR);
    return offset;
}

TEST(jitter_is_spread_out_and_stable_for_a_name) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    int late_half = 0;
    for (int i = 0; i < 60; i++)
        late_half += jitter_of(client, quoted("'host%d'", i)) >= 11 * HOUR;
    ck_assert(late_half > 5 && late_half < 55);
    ck_assert_int_ne(jitter_of(client, "null"), jitter_of(client, "null"));
    int64_t offset = jitter_of(client, "\"a\"");
    tqd_restart(tqd);
    client = client_connect(tqd);
    ck_assert_int_eq(jitter_of(client, "\"a\""), offset);
    client_ok(client, "{'op':'reschedule','queue':'q','name':'a','at':4102444801}");
    assert_json(list_all(client, "'queue':'q','name':'a'"),
                "[{'due_us':%" PRId64 ",'jitter_offset_us':%" PRId64 "}]",
                YEAR_2100_US + SECOND + offset, offset);
}

TEST(a_batch_takes_one_time_or_one_for_each) {
    Client *client = fresh_client();
    Json *reply = client_ok(client, "{'op':'schedule','names':['a','b','c'],'data':7,"
                                    "'at':[4102444800,'2100-01-01T00:00:01Z',4102444802.5]}");
    assert_json(reply, "{'id':null,'due_us':null,'kept':null,'replaced':null}");
    int64_t a = field_int(reply, "ids.0"), b = field_int(reply, "ids.1"),
            c = field_int(reply, "ids.2");
    assert_json(entry_of(client, NULL, b), "{'name':'b','data':7,'due_us':%" PRId64 "}",
                YEAR_2100_US + SECOND);
    assert_json(client_ok(client,
                          "{'op':'reschedule','ids':[%" PRId64 ",%" PRId64 ",%" PRId64
                          "],'after':[60,0,'1ms']}",
                          a, c, b),
                "{'rescheduled':3}");
    assert_json(client_event(client), "{'name':'c','data':7}");
    assert_json(client_event(client), "{'name':'b','data':7}");
    assert_json(client_ok(client, "{'op':'reschedule','names':['a','b'],'after':70}"),
                "{'rescheduled':1}");
    assert_json(
        client_ok(client, "{'op':'cancel','ids':[%" PRId64 ",%" PRId64 ",%" PRId64 "]}", a, a, b),
        "{'cancelled':1}");
}

TEST(a_batch_is_handled_in_order) {
    Client *client = fresh_client();
    Json *reply = client_ok(client, "{'op':'schedule','names':['a','a'],'at':[0,4102444800]}");
    assert_json(list_all(client, ""), "[{'id':%" PRId64 "}]", field_int(reply, "ids.1"));
    Json *kept =
        client_ok(client, "{'op':'schedule','names':['b','a','b'],'after':60,'if_exists':'keep'}");
    assert_json(kept, "{'kept':[1,2],'ids':[%" PRId64 ",%" PRId64 ",%" PRId64 "]}",
                field_int(kept, "ids.0"), field_int(reply, "ids.1"), field_int(kept, "ids.0"));
    assert_json(client_ok(client, "{'op':'schedule','names':['c'],'after':60,'if_exists':'keep'}"),
                "{'kept':[]}");
    assert_quiet(client, 0);
}

TEST(an_empty_batch_does_nothing) {
    Client *client = fresh_client();
    schedule(client, "'after':60");
    assert_json(client_ok(client, "{'op':'schedule','names':[],'after':[]}"), "{'ids':[]}");
    assert_json(client_ok(client, "{'op':'schedule','names':[],'after':1,'queue':'q'}"),
                "{'ids':[]}");
    assert_json(client_ok(client, "{'op':'cancel','ids':[]}"), "{'cancelled':0}");
    assert_json(client_ok(client, "{'op':'reschedule','names':[],'after':0}"), "{'rescheduled':0}");
    assert_json(client_ok(client, "{'op':'ack','receipts':[]}"), "{'acked':0}");
    assert_json(stats(client), "{'timers':1,'queues':[]}");
}

TEST(a_batch_has_a_size_limit) {
    Client *client = fresh_client();
    const char *names = text_repeat("\"a\",", 1023), *numbers = text_repeat("1,", 1024);
    client_refused(client, "too_large", "{'op':'schedule','after':60,'names':[%s'b','c']}", names);
    client_refused(client, "too_large", "{'op':'cancel','ids':[%s1]}", numbers);
    client_refused(client, "too_large", "{'op':'ack','receipts':[%s1]}", numbers);
    client_refused(client, "too_large",
                   "{'op':'schedule','after':60,'queue':'q','names':[%s'b'],'data':'%s'}", names,
                   text_repeat("x", 9 * KIB));
    ck_assert_int_eq(stat_of(client, "timers"), 0);
    ck_assert_int_eq(
        field_length(client_ok(client, "{'op':'schedule','after':60,'names':[%s'b']}", names),
                     "ids"),
        1024);
}
