/* list, restore and stats. */
#include "socket/helpers.h"

#include <stdlib.h>

TEST(an_entry_has_what_the_timer_was_scheduled_with) {
    Client *client = fresh_client();
    Json *plain = entry_of(client, NULL, schedule(client, "'after':60"));
    assert_json(plain, "{'state':'pending','clock':'elapsed'}");
    ck_assert_int_eq(json_object_object_length(plain), 4);
    int64_t id = schedule(
        client,
        "'queue':'q','name':'a','at':4102444800,'every':'1h','count':3,'until':4202444800,"
        "'slack':1,'jitter':2,'max_late':3,'max_attempts':4,'durable':false,'data':{'k':1}");
    Json *entry = entry_of(client, "q", id);
    assert_json(
        entry,
        "{'queue':'q','name':'a','clock':'wall','every_us':3600000000,'count':3,"
        "'until_us':4202444800000000,'slack_us':1000000,'jitter_us':2000000,'max_late_us':3000000,"
        "'max_attempts':4,'durable':false,'data':{'k':1},'uid':null,'attempts':null,'due_us':"
        "%" PRId64 "}",
        YEAR_2100_US + field_int(entry, "jitter_offset_us"));
    assert_json(list_all(client, "'queue':'q','data':false"), "[{'name':'a','data':null}]");
    assert_json(entry_of(client, "q",
                         schedule(client, "'queue':'q','cron':'0 9 * * MON','tz':'Asia/Tokyo'")),
                "{'cron':'0 9 * * MON','tz':'Asia/Tokyo','clock':'wall','durable':true}");
}

TEST(filters_combine_within_a_scope) {
    Tqd *tqd = tqd_start();
    Client *client = subscriber(tqd, "'queue':'q'");
    client_ok(client,
              "{'op':'schedule','queue':'q','names':['a1','a2','a3','b1'],'after':[0,0,60,60]}");
    client_event(client);
    schedule(client, "'name':'a1','after':60");
    schedule(client, "'after':60");
    int64_t foreign = schedule(client_connect(tqd), "'name':'a4','after':60");
    const struct {
        const char *fields;
        int count;
    } cases[] = {
        {"", 2},
        {"'all':false", 2},
        {"'prefix':'a'", 1},
        {"'queue':'q'", 4},
        {"'all':true", 7},
        {"'all':true,'name':'a1'", 2},
        {"'all':true,'prefix':'a'", 5},
        {"'queue':'q','name':'a'", 0},
        {"'queue':'q','state':'pending'", 2},
        {"'queue':'q','state':'Ready'", 1},
        {"'queue':'q','state':'leased'", 1},
        {"'queue':'q','state':'failed'", 0},
        {"'queue':'q','state':'pending','prefix':'a'", 1},
        {"'queue':'q','state':'pending','name':'a1'", 0},
        {text_format("'all':true,'id':%" PRId64, foreign), 1},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++)
        ck_assert_msg(count_listed(client, cases[i].fields) == cases[i].count, "%s",
                      cases[i].fields);
}

TEST(a_page_is_bounded_in_entries_and_in_bytes) {
    Client *client = fresh_client();
    schedule_many(client, "", 250, "'after':60");
    ck_assert_int_eq(field_length(client_ok(client, "{'op':'list'}"), "timers"), 100);
    ck_assert_int_eq(field_length(client_ok(client, "{'op':'list','limit':7}"), "timers"), 7);
    ck_assert_int_eq(count_listed(client, "'limit':1"), 250);
    ck_assert_int_eq(count_listed(client, "'limit':9007199254740991"), 250);
    schedule_many(client, "", 40,
                  text_format("'after':60,'data':'%s'", text_repeat("x", 100 * KIB)));
    client_send(client, "{'op':'list','limit':1000}");
    ck_assert_uint_lt(strlen(client_line(client)), 3 * MIB / 2);
    ck_assert_int_eq(count_listed(client, "'limit':1000"), 250);
}

static const char *const walked_scopes[][2] = {
    {"\"all\":false", "'after':'1h'"},
    {"\"queue\":\"q\"", "'queue':'q','durable':false,'after':'1h'"},
    {"\"all\":true", "'queue':'q','durable':false,'after':'1h'"},
};

TEST_EACH(a_timer_that_lives_through_a_walk_appears_once, walked_scopes) {
    enum {
        LASTING = 3000
    };
    const char *fields = walked_scopes[_i][1], *scope = _i ? ",\"queue\":\"q\"" : "";
    Client *client = fresh_client();
    schedule_many(client, "passing0:", 2000, fields);
    schedule_many(client, "", LASTING, fields);
    int seen[LASTING] = {0}, round = 0;
    for (const char *cursor = "null"; cursor; round++) {
        Json *page = client_ok(client, "{'op':'list',%s,'limit':200,'cursor':%s}",
                               walked_scopes[_i][0], cursor);
        for (int i = 0; i < field_length(page, "timers"); i++) {
            const char *name = field_text(page, text_format("timers.%d.name", i));
            if (*name != 'p')
                seen[strtol(name, NULL, 10)]++;
        }
        cursor = field_at(page, "cursor") ? json_text(field_at(page, "cursor")) : NULL;
        client_ok(client, "{'op':'cancel','prefix':'passing%d:'%s}", round, scope);
        schedule_many(client, text_format("passing%d:", round + 1), round % 2 ? 10 : 5000, fields);
        client_ok(client, "{'op':'reschedule','name':'%d','after':%d%s}", round * 97 % LASTING,
                  100 + round, scope);
    }
    for (int i = 0; i < LASTING; i++)
        REQUIRE(seen[i] == 1, "timer %d was listed %d times", i, seen[i]);
}

static void fill_with_every_kind(Client *client) {
    client_ok(client, "{'op':'subscribe','queue':'q','prefetch':9}");
    schedule(client, "'queue':'q','name':'failed','at':'@1000','max_attempts':1");
    retry(client, client_event(client), "'reason':'broken'");
    schedule(client, "'queue':'q','name':'waiting','at':'@1000'");
    retry(client, client_event(client), "'after':'1h','reason':'busy'");
    schedule(client, "'queue':'q','name':'waiting repeat','after':0,'every':'2h','count':4");
    retry(client, client_event(client), "'after':'1h'");
    client_ok(client, "{'op':'unsubscribe','queue':'q'}");
    schedule(client, "'queue':'q','name':'ready','at':'@1000','data':[1]");
    schedule(client,
             "'queue':'q','name':'after','after':'1h','durable':false,'slack':1,'max_late':2");
    schedule(client, "'queue':'q','every':'1h','jitter':'1m','until':4102444800");
    schedule(
        client,
        "'queue':'q','name':'cron','cron':'@yearly','tz':'Asia/Tokyo','jitter':'1h','count':3");
    await_state(client, "q", schedule(client, "'queue':'q','name':'twice','at':'@1000'"), "ready");
    schedule(client, "'queue':'q','name':'twice','at':4102444800");
}

static Json *restore(Client *client, Json *entry, const char *fields) {
    return client_ok(client, "{'op':'restore',%s%s", fields, json_text(entry) + 1);
}

/* Two daemons may differ by microseconds in how they relate their two clocks. */
static bool same_entry(Json *one, Json *other) {
    json_object_iter member;
    json_object_object_foreachC(one, member) {
        Json *counterpart = field_at(other, member.key);
        bool is_time = strstr("due_us next_us owed_us", member.key);
        if (strcmp(member.key, "id") != 0 && !json_object_equal(member.val, counterpart) &&
            !(is_time &&
              llabs(json_object_get_int64(member.val) - json_object_get_int64(counterpart)) < MS))
            return false;
    }
    return json_object_object_length(one) == json_object_object_length(other);
}

TEST(restore_rebuilds_each_entry_on_another_daemon) {
    Client *source = fresh_client(), *target = fresh_client();
    fill_with_every_kind(source);
    Json *entries = list_all(source, "'all':true");
    ck_assert_int_eq(field_length(entries, ""), 9);
    for (int i = 0; i < 9; i++) {
        Json *entry = json_object_array_get_idx(entries, i);
        assert_json(restore(target, entry, "\"dry_run\":true,"), "{'id':null}");
        ck_assert_int_eq(stat_of(target, "timers"), i);
        Json *copy = await_state(target, "q", field_int(restore(target, entry, ""), "id"),
                                 field_text(entry, "state"));
        ck_assert_msg(same_entry(entry, copy), "%s became %s", json_text(entry), json_text(copy));
    }
    ck_assert_int_eq(stat_of(target, "timers"), 9);
}

TEST(every_kind_of_durable_timer_is_the_same_after_a_crash) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    fill_with_every_kind(client);
    client_ok(client, "{'op':'cancel','queue':'q','name':'after'}");
    Json *entries = list_all(client, "'all':true");
    tqd_kill(tqd);
    client = client_connect(tqd_resume(tqd));
    ck_assert_int_eq(stat_of(client, "timers"), 8);
    for (int i = 0; i < 8; i++) {
        Json *entry = json_object_array_get_idx(entries, i);
        Json *loaded = await_state(client, "q", field_int(entry, "id"), field_text(entry, "state"));
        ck_assert_msg(same_entry(entry, loaded), "%s became %s", json_text(entry),
                      json_text(loaded));
    }
}

TEST(a_leased_entry_is_restored_as_ready) {
    Client *source = subscriber(tqd_start(), "'queue':'q'"), *target = fresh_client();
    int64_t id = schedule(source, "'queue':'q','at':'@1000'");
    client_event(source);
    await_state(target, "q", field_int(restore(target, entry_of(source, "q", id), ""), "id"),
                "ready");
    client_ok(target, "{'op':'subscribe','queue':'q'}");
    assert_json(client_event(target), "{'due_us':1000000000}");
}

TEST(a_restored_expiry_is_never_early) {
    Client *client = subscriber(tqd_start(), "'queue':'q'");
    int64_t due = wall_us() + 100 * MS;
    client_ok(client, "{'op':'restore','queue':'q','state':'ready','due_us':%" PRId64 "}", due);
    ck_assert_int_ge(field_int(client_event(client), "fired_us"), due);
}

TEST(restore_treats_a_name_as_schedule_does) {
    Client *client = fresh_client();
    int64_t id = schedule(client, "'queue':'q','name':'a','after':60");
    Json *entry = entry_of(client, "q", id);
    assert_json(restore(client, entry, "\"if_exists\":\"keep\","), "{'kept':true,'id':%" PRId64 "}",
                id);
    ck_assert_int_ne(field_int(assert_json(restore(client, entry, ""), "{'replaced':true}"), "id"),
                     id);
    ck_assert_int_eq(stat_of(client, "timers"), 1);
}

TEST(stats_count_what_happened) {
    Tqd *tqd = tqd_start();
    Client *client = subscriber(tqd, "'queue':'q'");
    int64_t requests = stat_of(client, "requests");
    client_ok(client, "{'op':'schedule','names':['a','b','c'],'after':60}");
    client_ok(client, "{'op':'cancel','name':'a'}");
    client_ok(client, "{'op':'reschedule','name':'b','after':0}");
    client_event(client);
    client_refused(client, "bad_json", "{");
    schedule(client, "'queue':'q','after':0");
    retry(client, client_event(client), "'after':0");
    ack(client, client_event(client));
    Json *reply =
        assert_json(stats(client),
                    "{'version':'%s','protocol':1,'timers':1,'connections':1,'requests':%" PRId64
                    ",'refused':1,"
                    "'scheduled':4,'rescheduled':1,'cancelled':1,'missed':0,'skipped':0,'acked':1,'"
                    "retried':1,'failed':0,"
                    "'storage':'ok','memory':{'user_limit':%d}}",
                    PACKAGE_VERSION, requests + 8, 512 * MIB);
    ck_assert_int_gt(field_int(reply, "uptime_us"), 0);
    ck_assert_int_ge(field_int(reply, "expired"), 2);
}

TEST(stats_sort_lateness_into_buckets) {
    Client *client = fresh_client();
    schedule_many(client, "", 100, "'after':'5ms'");
    int64_t buckets[24] = {0}, sum = 0, max = 0;
    for (int i = 0; i < 100; i++) {
        Json *event = client_event(client);
        int64_t late = field_int(event, "fired_us") - field_int(event, "due_us");
        int bucket = 0;
        while (bucket < 23 && late >= INT64_C(1) << bucket)
            bucket++;
        buckets[bucket]++;
        sum += late;
        max = late > max ? late : max;
    }
    Json *lateness = field_at(stats(client), "lateness");
    assert_json(lateness, "{'count':100,'sum_us':%" PRId64 ",'max_us':%" PRId64 "}", sum, max);
    for (int i = 0; i < 24; i++)
        ck_assert_int_eq(field_int(lateness, text_format("buckets.%d", i)), buckets[i]);
    const char *rising[] = {"p50_us", "p90_us", "p99_us", "p999_us", "max_us"};
    for (int i = 1; i < LENGTH_OF(rising); i++)
        ck_assert_int_le(field_int(lateness, rising[i - 1]), field_int(lateness, rising[i]));
}
