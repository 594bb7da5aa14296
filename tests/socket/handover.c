/* A restart under the service manager: a connection keeps everything, or is closed. */
#include "socket/manager.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static Manager *started_manager(void) {
    Manager *manager = manager_new(NULL);
    manager_start(manager);
    return manager;
}

TEST(timers_and_a_half_sent_request_survive) {
    Manager *manager = started_manager();
    Client *client = client_connect(manager->tqd);
    int64_t id = schedule(client, "'name':'a','after':'1h','data':[1.0]");
    schedule(client, "'cron':'@yearly','tz':'Asia/Tokyo','jitter':60,'count':2");
    schedule(client, "'queue':'q','durable':false,'every':'1h','name':'volatile'");
    schedule(client, "'queue':'q','at':4102444800,'name':'durable'");
    Json *before = list_all(client, "'all':true");
    write_text(client, "{\"op\":\"ping\"}\n{\"op\":\"ping\",\"ta");
    client_reply(client);
    for (int i = 0; i < 3; i++)
        manager_restart(manager);
    assert_json(client_ok(client, "g':7}"), "{'tag':7}");
    ck_assert_int_eq(count_listed(client, "'all':true"), 4);
    for (int i = 0; i < 4; i++) {
        Json *entry = json_object_array_get_idx(before, i);
        assert_json(
            list_all(client, text_format("'all':true,'id':%" PRId64, field_int(entry, "id"))),
            "[%s]", json_text(entry));
    }
    ck_assert_int_ne(schedule(client, "'after':60"), id);
    client_ok(client, "{'op':'reschedule','name':'a','after':0}");
    assert_json(client_event(client), "{'id':%" PRId64 ",'data':[1.0]}", id);
    AWAIT(manager_has_heard(manager, "FDSTOREREMOVE=1") && manager->stored == 0);
}

TEST(subscriptions_and_receipts_survive) {
    Manager *manager = started_manager();
    Client *worker = subscriber(manager->tqd, "'queue':'q','prefetch':3"),
           *former = subscriber(manager->tqd, "'queue':'r'");
    schedule(former, "'queue':'r','after':0");
    Json *kept = client_event(former);
    client_ok(former, "{'op':'unsubscribe','queue':'r'}");
    schedule(former, "'queue':'r','after':0");
    schedule(worker, "'queue':'q','after':0,'durable':false");
    client_ok(worker, "{'op':'schedule','queue':'q','names':['a','cancelled','next'],'after':0}");
    Json *held[] = {client_event(worker), client_event(worker), client_event(worker)};
    client_ok(worker, "{'op':'cancel','queue':'q','name':'cancelled'}");
    manager_restart(manager);
    assert_quiet(worker, 20);
    for (int i = 0; i < 3; i++)
        ack(worker, held[i]);
    ack(worker, assert_json(client_event(worker), "{'name':'next','attempt':1}"));
    ack(former, kept);
    assert_quiet(former, 20);
    tqd_kill(manager->tqd);
    manager_start(manager);
    assert_json(list_all(client_connect(manager->tqd), "'all':true"), "[{'queue':'r'}]");
}

TEST(a_lease_still_lapses) {
    Manager *manager = started_manager();
    Client *worker = subscriber(manager->tqd, "'queue':'q','lease':'300ms'");
    schedule(worker, "'queue':'q','after':0");
    Json *first = client_event(worker);
    manager_restart(manager);
    ck_assert_int_ge(field_int(assert_json(client_event(worker), "{'attempt':2}"), "fired_us"),
                     field_int(first, "fired_us") + 300 * MS);
}

TEST(unsent_output_and_waiting_expiries_survive_in_order) {
    Manager *manager = started_manager();
    Client *client = client_connect(manager->tqd);
    const char *payload = text_repeat("x", 3000);
    schedule_many(client, "", 1000, text_format("'at':'@1000','data':'%s'", payload));
    for (int i = 0; i < 5000; i++)
        client_send(client, "{'op':'ping','tag':%d}", i);
    manager_restart(manager);
    for (int i = 0; i < 5000; i++)
        assert_json(client_reply(client), "{'tag':%d}", i);
    for (int i = 0; i < 1000; i++)
        assert_json(client_event(client), "{'name':'%d','data':'%s'}", i, payload);
    assert_quiet(client, 0);
}

TEST(ties_keep_their_order) {
    Manager *manager = started_manager();
    Client *client = client_connect(manager->tqd);
    const char *at = quoted("'at':%" PRId64 "e-6", wall_us() + 500 * MS);
    client_send(
        client,
        "{'op':'schedule','names':['a','b','c','d'],%s}\n{'op':'reschedule','names':['c','a'],%s}",
        at, at);
    client_reply(client);
    client_reply(client);
    manager_restart(manager);
    for (const char *name = "bdca"; *name; name++)
        assert_json(client_event(client), "{'name':'%c'}", *name);
}

TEST(no_expiry_or_reply_is_lost_or_doubled_in_quick_restarts) {
    Manager *manager = started_manager();
    Client *ticker = client_connect(manager->tqd), *writer = client_connect(manager->tqd);
    int64_t due = field_int(client_ok(ticker, "{'op':'schedule','every':'1ms'}"), "due_us") - MS;
    const char *requests = text_repeat(quoted("{'op':'schedule','queue':'q','after':60}\n"), 500);
    for (int i = 0; i < 6; i++) {
        write_text(writer, requests);
        manager_restart(manager);
    }
    for (int i = 0; i < 3000; i++)
        assert_json(client_reply(writer), "{'ok':true}");
    ck_assert_int_eq(stat_of(writer, "timers"), 3001);
    for (int64_t end = wall_us(); due < end;) {
        Json *event = client_event(ticker);
        due += (1 + json_object_get_int64(field_at(event, "missed"))) * MS;
        assert_json(event, "{'due_us':%" PRId64 "}", due);
    }
}

TEST(a_wide_cancel_under_way_is_finished_and_answered_once) {
    Manager *manager = started_manager();
    Client *client = client_connect(manager->tqd);
    schedule_many(client, "", 200000, "'after':'1h'");
    client_send(client, "{'op':'ping'}\n{'op':'cancel','all':true}");
    client_reply(client);
    manager_restart(manager);
    assert_json(client_reply(client), "{'cancelled':200000}");
    ck_assert_int_eq(stat_of(client, "timers"), 0);
}

TEST(a_walk_goes_on_across_a_restart) {
    Manager *manager = started_manager();
    Client *client = client_connect(manager->tqd);
    schedule_many(client, "gone", 500, "'after':'1h'");
    schedule_many(client, "", 500, "'after':'1h'");
    client_ok(client, "{'op':'cancel','prefix':'gone'}");
    bool seen[500] = {0};
    int count = 0;
    for (const char *cursor = "null"; cursor; manager_restart(manager)) {
        Json *page = client_ok(client, "{'op':'list','limit':200,'cursor':%s}", cursor);
        for (int i = 0; i < field_length(page, "timers"); i++, count++) {
            long name = strtol(field_text(page, text_format("timers.%d.name", i)), NULL, 10);
            REQUIRE(!seen[name], "timer %ld was listed twice", name);
            seen[name] = true;
        }
        cursor = field_at(page, "cursor") ? json_text(field_at(page, "cursor")) : NULL;
    }
    ck_assert_int_eq(count, 500);
}

TEST(connections_in_odd_states_carry_on) {
    Manager *manager = started_manager();
    Client *half_closed = client_connect(manager->tqd), *skipping = client_connect(manager->tqd);
    Client *leaving = subscriber(manager->tqd, "'queue':'q'");
    schedule(leaving, "'after':60");
    schedule(leaving, "'queue':'q','after':0");
    client_event(leaving);
    schedule(half_closed, "'after':'300ms'");
    client_half_close(half_closed);
    write_text(skipping, text_repeat("x", MIB));
    manager_stop(manager);
    client_close(leaving);
    Client *newcomer = client_connect(manager->tqd);
    client_send(newcomer, "{'op':'subscribe','queue':'q'}");
    manager_start(manager);
    ck_assert_int_eq(client_await_end(half_closed), 1);
    client_refused(skipping, "too_large", "{'op':'ping'}");
    client_ok(skipping, "{'op':'ping'}");
    client_reply(newcomer);
    ack(newcomer, assert_json(client_event(newcomer), "{'attempt':2}"));
    AWAIT(stat_of(newcomer, "timers") == 0);
}

TEST(more_connections_than_one_message_carries_survive) {
    Manager *manager = started_manager();
    Client *clients[600];
    for (int i = 0; i < LENGTH_OF(clients); i++)
        schedule(clients[i] = client_connect(manager->tqd), "'after':600,'data':%d", i);
    manager_restart(manager);
    for (int i = 0; i < LENGTH_OF(clients); i++)
        assert_json(list_all(clients[i], ""), "[{'data':%d}]", i);
}

TEST_AS_ROOT(a_connection_keeps_its_identity_and_its_charges) {
    Manager *manager = started_manager();
    Client *client = client_connect_as(manager->tqd, &ann);
    schedule(client, "'queue':'q','gid':%u,'durable':false,'after':60,'data':'%s'", TEAM_GID,
             text_repeat("x", 200 * KIB));
    manager_restart(manager);
    ck_assert_int_eq(count_listed(client, text_format("'queue':'q','gid':%u", TEAM_GID)), 1);
    ck_assert_int_gt(stat_of(client, "memory.user_used"), 200 * KIB);
    client_refused(client, "forbidden", "{'op':'list','queue':'q','uid':0}");
}

/* The stored state may be sealed, so a changed copy takes its place. */
static void alter_state(Manager *manager, double kept_share, double flipped_at) {
    int original = manager_stored(manager, "state"), copy = memfd_create("altered", MFD_CLOEXEC);
    size_t size = lseek(original, 0, SEEK_END), kept = (size_t)(size * kept_share);
    char *bytes = suite_alloc(size);
    ck_assert_int_eq(pread(original, bytes, size, 0), size);
    if (flipped_at >= 0)
        bytes[(size_t)((size - 1) * flipped_at)] ^= 1;
    ck_assert_int_eq(write(copy, bytes, kept), kept);
    dup2(copy, original);
    close(copy);
}

static void lose_state(Manager *manager) {
    manager_drop(manager, "state");
}

static void lose_connections(Manager *manager) {
    manager_drop(manager, "connections");
}

static void drain_connections(Manager *manager) {
    char bytes[4096];
    ck_assert_int_gt(
        recv(manager_stored(manager, "connections"), bytes, sizeof bytes, MSG_DONTWAIT), 0);
}

static void empty_state(Manager *manager) {
    alter_state(manager, 0, -1);
}

static void cut_state(Manager *manager) {
    alter_state(manager, 0.7, -1);
}

static void damage_header(Manager *manager) {
    alter_state(manager, 1, 0);
}

static void damage_body(Manager *manager) {
    alter_state(manager, 1, 0.5);
}

static void crash_after_taking_over(Manager *manager) {
    manager_start(manager);
    tqd_kill(manager->tqd);
}

static void (*const mishaps[])(Manager *) = {
    lose_state, lose_connections, drain_connections, empty_state,
    cut_state,  damage_header,    damage_body,       crash_after_taking_over};

TEST_EACH(a_broken_handover_closes_the_connections_and_keeps_the_durable_timers, mishaps) {
    Manager *manager = started_manager();
    Client *client = subscriber(manager->tqd, "'queue':'q'");
    schedule_many(client, "", 100, "'after':60,'data':'a payload'");
    schedule(client, "'queue':'q','after':0,'name':'durable'");
    client_event(client);
    manager_stop(manager);
    ck_assert_int_eq(manager->stored, 2);
    mishaps[_i](manager);
    manager_start(manager);
    AWAIT(manager_has_heard(manager, "READY=1") && manager->stored == 0);
    ck_assert_int_eq(client_await_end(client), 0);
    client = subscriber(manager->tqd, "'queue':'q'");
    assert_json(client_event(client), "{'name':'durable'}");
    AWAIT(stat_of(client, "timers") == 1);
}

TEST(a_stop_closes_the_connections_when_the_store_is_dropped) {
    Manager *manager = started_manager();
    Client *client = client_connect(manager->tqd);
    schedule(client, "'after':60");
    manager_stop(manager);
    lose_connections(manager);
    ck_assert_int_eq(client_await_end(client), 0);
}
