/* A walk of `list` is a backup of jobs too: their state, their names and their creators. */
#include <stdlib.h>

#include "socket/jobs.h"

static Json *restore(Client *client, Json *entry) {
    return client_ok(client, "{'op':'restore',%s", json_text(entry) + 1);
}

TEST(the_state_of_jobs_comes_back_on_another_daemon) {
    Client *source = subscriber(tqd_start(), "'queue':'q'"), *target = fresh_client();
    const char *unique = "'name':'once','after':0,'unique':'1h'";
    const char *daily = "'name':'daily','every':'1d','at':4102444800,'count':5,'max_attempts':25";
    in_queue(source, "schedule", "%s", unique);
    ack(source, client_event(source));
    in_queue(source, "schedule", "'name':'later','at':4102444800,'unique':'2h'");
    in_queue(source, "schedule", "%s", daily);
    settle(source, "fail", run_now(source, "daily"), "'reason':'down'");

    restore(target, field_at(list_all(source, "'all':true,'state':'done'"), "0"));
    const char *names[] = {"later", "daily"};
    for (int i = 0; i < LENGTH_OF(names); i++) {
        Json *entry = entry_named(source, names[i]);
        restore(target, entry);
        json_object_object_del(entry, "id");
        assert_json(entry_named(target, names[i]), "%s", json_text(entry));
    }
    assert_json(entry_named(target, "later"), "{'unique_us':7200000000}");
    assert_json(queue_stats(target), "{'timers':2,'failing':1}");
    assert_effect(in_queue(target, "schedule", "%s", unique), "kept");
    assert_effect(in_queue(target, "schedule", "%s", daily), "kept");
}

static const char *const OWING[] = {"'every':'1h','after':0", "'after':0"};

TEST_EACH(restoring_a_name_again_and_again_leaves_one_timer, OWING) {
    Client *client = fresh_client();
    Json *reply = in_queue(client, "schedule", "'name':'a',%s", OWING[_i]);
    Json *entry = await_state(client, "q", field_int(reply, "id"), "ready");
    for (int i = 0; i < 3; i++)
        await_state(client, "q", field_int(restore(client, entry), "id"), "ready");
    assert_json(queue_stats(client), "{'timers':1,'ready':1}");
}

TEST(a_name_that_is_replaced_during_a_walk_is_listed_once) {
    enum {
        NAMES = 3000
    };
    const char *heartbeat = "'queue':'q','after':'1h','durable':false";
    Client *client = fresh_client();
    schedule_many(client, "", NAMES, heartbeat);
    int *seen = suite_alloc(NAMES * sizeof *seen);
    for (const char *cursor = ""; cursor;) {
        Json *page = in_queue(client, "list", "'limit':300%s", cursor);
        for (int i = 0; i < field_length(page, "timers"); i++)
            seen[strtol(field_text(page, text_format("timers.%d.name", i)), NULL, 10)]++;
        cursor =
            field_at(page, "cursor") ? quoted(",'cursor':'%s'", field_text(page, "cursor")) : NULL;
        schedule_many(client, "", NAMES, heartbeat);
    }
    for (int i = 0; i < NAMES; i++)
        REQUIRE(seen[i] == 1, "the name %d was listed %d times", i, seen[i]);
}

TEST_AS_ROOT(a_groups_timer_keeps_its_creator_but_only_through_root) {
    Tqd *tqd = tqd_start();
    Client *root = client_connect(tqd), *creator = client_connect_as(tqd, &ann);
    const char *scope = text_format("'queue':'q','gid':%u", TEAM_GID);
    schedule(creator, "%s,'name':'a','after':'1h','data':'%s'", with_quotes(scope),
             text_repeat("x", 200 * KIB));
    Json *entry = field_at(assert_json(list_all(root, scope), "[{'creator':%u}]", ann.uid), "0");

    tqd = tqd_start();
    root = client_connect(tqd);
    restore(root, entry);
    assert_json(list_all(root, scope), "[{'creator':%u}]", ann.uid);
    ck_assert_int_ge(stat_of(client_connect_as(tqd, &ann), "memory.user_used"), 200 * KIB);
    restore(client_connect_as(tqd, &bob), entry);
    assert_json(list_all(root, scope), "[{'creator':%u}]", bob.uid);
}
