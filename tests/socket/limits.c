/* Quotas, and a daemon that runs short of descriptors or memory. */
#include "socket/helpers.h"

static void assert_turned_away(Client *client) {
    assert_json(client_reply(client), "{'ok':false,'error':'quota_exceeded'}");
    ck_assert_int_eq(client_await_end(client), 0);
}

TEST(a_full_user_is_refused_more_but_can_connect_ack_and_cancel) {
    Tqd *tqd = tqd_start(.args = STRINGS("--user-memory", "1M"));
    Client *client = subscriber(tqd, "'queue':'q'");
    schedule(client, "'queue':'q','after':0");
    Json *held = client_event(client);
    int count = fill_quota(client, "'queue':'q','durable':false");
    ck_assert_int_gt(count, 50);
    Json *reply =
        assert_json(stats(client), "{'timers':%d,'memory':{'user_limit':%d}}", count + 1, MIB);
    ck_assert_int_le(field_int(reply, "memory.user_used"), MIB + MIB / 4);
    client_refused(client, "quota_exceeded", "{'op':'subscribe','queue':'%s'}",
                   text_repeat("q", 255));
    ack(client, held);
    Client *second = client_connect(tqd);
    ck_assert_int_eq(count_listed(second, "'queue':'q','data':false"), count);
    assert_json(client_ok(second, "{'op':'cancel','queue':'q','all':true}"), "{'cancelled':%d}",
                count);
    schedule(client, "'after':60,'data':'%s'", text_repeat("x", 100 * KIB));
}

TEST(a_batch_or_a_replacement_past_the_quota_changes_nothing) {
    Client *client = client_connect(tqd_start(.args = STRINGS("--user-memory", "1M")));
    schedule(client, "'name':'a','after':60,'data':'old'");
    client_refused(client, "quota_exceeded",
                   "{'op':'schedule','names':['a','b','c','d','e','f','g','h','i','j','k','l'],"
                   "'after':60,'data':'%s'}",
                   text_repeat("x", 100 * KIB));
    assert_json(list_all(client, ""), "[{'data':'old'}]");
    fill_quota(client, "");
    client_refused(client, "quota_exceeded", "{'op':'schedule','name':'a','after':60,'data':'%s'}",
                   text_repeat("x", 20 * KIB));
    assert_json(list_all(client, "'name':'a'"), "[{'data':'old'}]");
}

TEST(a_full_user_can_still_keep_and_move_a_timer) {
    Client *client = client_connect(tqd_start(.args = STRINGS("--user-memory", "1M")));
    schedule(client, "'name':'a','after':60");
    fill_quota(client, "");
    assert_json(client_ok(client, "{'op':'schedule','name':'a','after':60,'if_exists':'keep'}"),
                "{'kept':true}");
    assert_json(client_ok(client, "{'op':'reschedule','name':'a','after':0}"), "{'rescheduled':1}");
    assert_json(client_event(client), "{'name':'a'}");
}

static void use_every_feature(Tqd *tqd) {
    Client *client = subscriber(tqd, "'queue':'q','prefetch':3");
    schedule_many(client, "plain", 3000, "'after':60,'data':'payload'");
    schedule_many(client, "queued", 3000, "'queue':'q','every':60,'jitter':1");
    schedule(client, "'queue':'other','cron':'@yearly','tz':'Asia/Tokyo'");
    schedule(client, "'queue':'q','after':0,'max_attempts':1,'data':'%s'",
             text_repeat("x", 200 * KIB));
    retry(client, client_event(client), "'reason':'broken'");
    schedule(client, "'queue':'q','name':'held','after':0");
    client_event(client);
    for (int i = 0; i < 2; i++)
        schedule(client, "'queue':'q','name':'held','after':0");
    client_refused(client, "bad_request",
                   "{'op':'schedule','queue':'new','names':['a','b'],'after':[1,'x']}");
    client_refused(client, "too_large", "%s", text_repeat("x", MIB));
    list_all(client, "'all':true,'limit':5000");
    client_ok(client, "{'op':'cancel','queue':'q','all':true}");
    client_ok(client, "{'op':'cancel','queue':'other','all':true}");
    write_text(client, text_repeat(" ", 300 * KIB));
    client_close(client);
    client = client_connect(tqd);
    AWAIT(json_object_array_length(field_at(stats(client), "queues")) == 0);
    client_ok(client, "{'op':'configure','queue':'q','history':0}");
    client_ok(client, "{'op':'configure','queue':'q','reset':true}");
    client_close(client);
}

TEST(the_books_balance) {
    Tqd *tqd = tqd_start();
    Client *observer = client_connect(tqd);
    stats(observer);
    Json *before = field_at(stats(observer), "memory");
    for (int i = 0; i < 2; i++) {
        use_every_feature(tqd);
        AWAIT(stat_of(observer, "memory.user_used") == field_int(before, "user_used"));
        ck_assert_int_eq(stat_of(observer, "memory.used"), field_int(before, "used"));
    }
}

TEST(unread_replies_and_unfinished_lines_stay_within_the_quota) {
    Tqd *tqd = tqd_start(.args = STRINGS("--user-memory", "4M"));
    Client *observer = client_connect(tqd), *clients[21];
    for (int i = 0; i < 20; i++)
        write_text(clients[i] = client_connect(tqd), text_repeat(" ", 400 * KIB));
    clients[20] = client_connect(tqd);
    ck_assert_uint_lt(flood(clients[20], "{'op':'stats'}", 8 * MIB), 8 * MIB);
    ck_assert_int_le(stat_of(observer, "memory.user_used"), 6 * MIB);
    for (int i = 0; i < 21; i++)
        client_close(clients[i]);
    AWAIT(stat_of(observer, "memory.user_used") < 100 * KIB);
}

TEST(stored_timers_load_whatever_the_quota) {
    Tqd *tqd = tqd_start();
    schedule_many(client_connect(tqd), "", 300,
                  text_format("'queue':'q','after':60,'data':'%s'", text_repeat("x", 10 * KIB)));
    tqd->options.args = STRINGS("--user-memory", "1M");
    tqd_restart(tqd);
    Client *client = client_connect(tqd);
    client_refused(client, "quota_exceeded", "{'op':'schedule','after':60}");
    assert_json(client_ok(client, "{'op':'cancel','queue':'q','all':true}"), "{'cancelled':300}");
    schedule(client, "'after':60");
}

TEST_AS_ROOT(a_user_loaded_far_past_the_quota_can_connect_and_cancel) {
    Tqd *tqd = tqd_start();
    schedule_many(client_connect_as(tqd, &ann), "", 300,
                  text_format("'queue':'q','after':60,'data':'%s'", text_repeat("x", 10 * KIB)));
    tqd->options.args = STRINGS("--user-memory", "1M");
    tqd_restart(tqd);
    assert_json(client_ok(client_connect_as(tqd, &ann), "{'op':'cancel','queue':'q','all':true}"),
                "{'cancelled':300}");
}

TEST(a_connection_past_the_limit_gets_one_line) {
    Tqd *tqd = tqd_start(.args = STRINGS("--user-connections", "2"));
    Client *first = client_connect(tqd), *second = client_connect(tqd);
    for (int i = 0; i < 300; i++) {
        Client *extra = client_connect(tqd);
        if (i % 2)
            client_send(extra, "{'op':'ping'}");
        assert_turned_away(extra);
        client_close(extra);
    }
    ck_assert_uint_lt(strlen(process_err(tqd->process)), 3000);
    client_close(second);
    AWAIT(stat_of(first, "connections") == 1);
    client_ok(client_connect(tqd), "{'op':'ping'}");
}

TEST_AS_ROOT(one_users_limits_do_not_touch_another) {
    Tqd *tqd = tqd_start(.args = STRINGS("--user-memory", "1M", "--user-connections", "1"));
    fill_quota(client_connect_as(tqd, &ann), "");
    assert_turned_away(client_connect_as(tqd, &ann));
    ck_assert_int_gt(fill_quota(client_connect_as(tqd, &eve), ""), 50);
}

TEST_AS_ROOT(root_can_clean_up_when_users_have_filled_the_daemon) {
    Tqd *tqd = tqd_start(.args = STRINGS("--user-memory", "2M", "--max-memory", "3M"));
    Client *second = client_connect_as(tqd, &eve);
    int count = fill_quota(client_connect_as(tqd, &ann), "'queue':'q','durable':false");
    fill_quota(second, "");
    ck_assert_int_lt(stat_of(second, "memory.user_used"), 3 * MIB / 2);
    for (int i = 0; i < 20; i++)
        client_write(client_connect_as(tqd, &eve), text_repeat(" ", 100 * KIB), 100 * KIB);
    Client *root = client_connect(tqd);
    assert_json(stats(root), "{'memory':{'limit':%d}}", 3 * MIB);
    client_refused(root, "quota_exceeded", "{'op':'schedule','after':60}");
    assert_json(client_ok(root, "{'op':'cancel','queue':'q','uid':%u,'all':true}", ann.uid),
                "{'cancelled':%d}", count);
    schedule(root, "'after':60");
}

TEST(out_of_descriptors_the_daemon_keeps_what_it_has_and_does_not_spin) {
    Tqd *tqd = tqd_start(.wrapper = STRINGS("prlimit", "--nofile=100:100"));
    Client *first = client_connect(tqd), *crowd[120];
    schedule(first, "'after':60");
    for (int i = 0; i < LENGTH_OF(crowd); i++)
        crowd[i] = client_connect(tqd);
    assert_turned_away(crowd[LENGTH_OF(crowd) - 1]);
    assert_sleeps(tqd);
    schedule(first, "'queue':'q','cron':'@yearly','tz':'Asia/Tokyo'");
    for (int i = 0; i < LENGTH_OF(crowd); i++)
        client_close(crowd[i]);
    AWAIT(stat_of(first, "connections") == 1);
    ck_assert_int_eq(stat_of(client_connect(tqd), "timers"), 2);
}

TEST_AS_ROOT(some_descriptors_are_kept_for_root) {
    Tqd *tqd = tqd_start(.wrapper = STRINGS("prlimit", "--nofile=200:200"));
    for (int i = 0; i < 200; i++)
        client_connect_as(tqd, &ann);
    assert_turned_away(client_connect_as(tqd, &ann));
    client_ok(client_connect(tqd), "{'op':'ping'}");
}

TEST(the_daemon_raises_its_own_descriptor_limit) {
    Tqd *tqd = tqd_start(.wrapper = STRINGS("prlimit", "--nofile=64:1000"));
    for (int i = 0; i < 500; i++)
        client_ok(client_connect(tqd), "{'op':'ping'}");
}

/* A sanitizer's allocator neither runs under an address-space limit nor gives memory back. */
#ifndef __SANITIZE_ADDRESS__
TEST(out_of_memory_the_daemon_refuses_and_recovers) {
    /* The quotas lie above the cap, so it is the allocator that fails. */
    Client *client =
        client_connect(tqd_start(.wrapper = STRINGS("prlimit", text_format("--as=%d", 48 * MIB)),
                                 .args = STRINGS("--max-memory", "1G")));
    for (int round = 0; round < 2; round++) {
        int count = fill_quota(client, "");
        ck_assert_int_gt(count, 500);
        assert_json(client_ok(client, "{'op':'cancel','all':true}"), "{'cancelled':%d}", count);
    }
}

TEST(memory_goes_back_to_the_system_after_a_peak) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    long before = resident_kib(tqd);
    schedule_many(client, "small", 500000, "'after':'1h'");
    const char *payload = text_repeat("x", 10000);
    for (int i = 0; i < 2000; i++)
        schedule(client, "'after':'1h','data':'%s'", payload);
    schedule(client, "'queue':'q','after':'1h','name':'scheduled at the peak'");
    long growth = resident_kib(tqd) - before;
    ck_assert_int_gt(growth, 40 * KIB);
    client_ok(client, "{'op':'cancel','all':true}");
    AWAIT(resident_kib(tqd) < before + growth / 8);
}
#endif
