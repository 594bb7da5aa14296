/* What holds under load: order, punctuality, final cancels, and clients that read slowly. */
#include "socket/helpers.h"

#include <stdio.h>
#include <stdlib.h>

TEST(no_event_arrives_before_its_deadline) {
    Client *client = fresh_client();
    schedule_many(client, "far", 100000, "'after':'1h'");
    for (int i = 0; i < 300; i++) {
        int64_t delay = 1 + i * 37 % 1500, start = elapsed_us(), deadline = wall_us() + delay;
        if (i % 2)
            client_send(client, "{'op':'schedule','after':'%" PRId64 "us'}", delay);
        else
            client_send(client, "{'op':'schedule','at':%" PRId64 "e-6}", deadline);
        client_line(client);
        const char *event = client_line(client);
        REQUIRE(i % 2 ? elapsed_us() >= start + delay : wall_us() >= deadline, "early: %s", event);
        REQUIRE(raw_int(event, "fired_us") >= raw_int(event, "due_us"), "early: %s", event);
    }
}

TEST(ties_fire_in_the_order_of_the_latest_schedule_or_reschedule) {
    Client *client = fresh_client();
    const char *at = quoted("'at':%" PRId64 "e-6", wall_us() + 300 * MS);
    client_send(
        client,
        "{'op':'schedule','names':['a','b','c','d'],%s}\n{'op':'schedule','name':'e','after':60}\n"
        "{'op':'reschedule','names':['b','e','a'],%s}\n{'op':'schedule','name':'c',%s}",
        at, at, at);
    for (int i = 0; i < 4; i++)
        client_reply(client);
    for (const char *name = "dbeac"; *name; name++)
        assert_json(client_event(client), "{'name':'%c'}", *name);
}

TEST(a_batch_with_one_delay_fires_in_its_own_order) {
    Client *client = fresh_client();
    schedule_many(client, "", 1024, "'after':'20ms'");
    for (int i = 0; i < 1024; i++)
        assert_json(client_event(client), "{'name':'%d'}", i);
}

enum {
    BATCH = 1000,
    BATCHES = SANITIZED ? 100 : 1000,
};

static void send_random_batch(Client *client, int first, int64_t start_us, unsigned *seed) {
    static char line[BATCH * 40];
    char *end = stpcpy(line, "{\"op\":\"schedule\",\"names\":[");
    for (int i = 0; i < BATCH; i++)
        end += sprintf(end, "\"%d\",", first + i);
    end = stpcpy(end - 1, "],\"at\":[");
    for (int i = 0; i < BATCH; i++)
        end += sprintf(end, "%" PRId64 "e-6,", start_us + rand_r(seed) % 100000 * 10);
    stpcpy(end - 1, "]}\n");
    write_text(client, line);
}

/* A timer is pending from its reply on, so order is owed only among those whose replies came
 * before the event that they would overtake. That keeps the test valid however slow the machine. */
TEST(a_million_timers_fire_once_each_and_in_order) {
    Client *client = fresh_client();
    int64_t start = wall_us() + 2 * SECOND, latest_due = 0;
    unsigned seed = 1;
    for (int i = 0; i < BATCHES; i++)
        send_random_batch(client, i * BATCH, start, &seed);
    bool *seen = suite_alloc(BATCHES * BATCH);
    for (int replies = 0, events = 0, latest_name = -1; events < BATCHES * BATCH;) {
        const char *line = client_line(client), *label = strstr(line, "\"name\":\"");
        if (!label) {
            REQUIRE(strstr(line, "\"ok\":true"), "refused: %s", line);
            replies++;
            latest_due = 0;
            continue;
        }
        int name = (int)strtol(label + 8, NULL, 10);
        int64_t due = raw_int(line, "due_us");
        REQUIRE(name < replies * BATCH && !seen[name], "ahead of its reply, or doubled: %s", line);
        REQUIRE(due > latest_due || (due == latest_due && name > latest_name), "out of order: %s",
                line);
        REQUIRE(wall_us() >= due, "early: %s", line);
        seen[name] = true;
        latest_due = due;
        latest_name = name;
        events++;
    }
    ck_assert_int_eq(stat_of(client, "timers"), 0);
}

TEST(a_cancel_that_races_the_expiry_tells_the_truth) {
    Client *client = fresh_client();
    for (int i = 0; i < 500; i++) {
        int64_t id = schedule(client, "'after':'%dus'", i % 100);
        Json *reply = client_ok(client, "{'op':'cancel','id':%" PRId64 "}", id);
        if (field_int(reply, "cancelled") == 0)
            assert_json(client_event(client), "{'id':%" PRId64 "}", id);
    }
    assert_quiet(client, 1);
}

TEST(no_event_follows_the_reply_that_cancelled_or_replaced_its_timer) {
    const char *endings[] = {"\"cancel\"", "\"schedule\",\"after\":60"};
    Client *client = fresh_client();
    for (int i = 0; i < 50; i++) {
        schedule(client, "'every':'100us','name':'a'");
        client_event(client);
        client_send(client, "{'op':%s,'name':'a'}", endings[i % 2]);
        while (!strstr(client_line(client), "\"ok\":true"))
            continue;
        assert_quiet(client, 1);
    }
}

TEST(the_timers_of_a_slow_reader_wait_as_timers) {
    Tqd *tqd = tqd_start();
    Client *slow = client_connect(tqd), *observer = client_connect(tqd);
    int64_t first = wall_us();
    schedule_many(slow, "", 100,
                  text_format("'every':'1ms','at':%" PRId64 "e-6,'data':'%s'", first,
                              text_repeat("x", 4000)));
    int64_t before = stat_of(observer, "memory.used");
    assert_sleeps(tqd);
    ck_assert_int_lt(stat_of(observer, "memory.used"), before + 2 * MIB);
    int64_t expiries[100] = {0}, resumed = wall_us();
    for (int caught_up = 0; caught_up < 1000;) {
        Json *event = client_event(slow);
        int64_t *count = &expiries[strtol(field_text(event, "name"), NULL, 10)];
        *count += 1 + json_object_get_int64(field_at(event, "missed"));
        assert_json(event, "{'due_us':%" PRId64 "}", first + (*count - 1) * MS);
        caught_up += field_int(event, "due_us") > resumed;
    }
}

TEST(an_expiry_that_waits_for_a_slow_reader_can_still_be_cancelled) {
    Client *client = fresh_client();
    schedule_many(client, "", 1000, text_format("'after':0,'data':'%s'", text_repeat("x", 20000)));
    int cancelled = (int)field_int(client_ok(client, "{'op':'cancel','all':true}"), "cancelled");
    ck_assert_int_gt(cancelled, 0);
    for (int i = 0; i < 1000 - cancelled; i++)
        client_event(client);
    assert_quiet(client, 0);
}

TEST(a_client_that_never_reads_is_paused_and_loses_no_reply) {
    Tqd *tqd = tqd_start();
    Client *deaf = client_connect(tqd), *observer = client_connect(tqd);
    const char *line = text_format("{'op':'ping','tag':'%s'}", text_repeat("t", 250));
    size_t written = flood(deaf, line, 64 * MIB);
    ck_assert(written > 30 * MIB && written < 36 * MIB);
    assert_quiet(observer, 1);
    for (size_t i = 0; i < written / (strlen(line) + 1); i++)
        REQUIRE(strstr(client_line(deaf), "\"ok\":true"), "a reply was damaged");
    AWAIT(stat_of(observer, "memory.used") < 2 * MIB);
}

/* Counts turns and not time: the quiet client is served while the flood is far from done. */
TEST(a_mass_expiry_lets_other_clients_through) {
    Tqd *tqd = tqd_start();
    Client *busy = client_connect(tqd), *quiet = client_connect(tqd);
    schedule_many(busy, "", 200000, "'queue':'q','durable':false,'at':0");
    client_ok(busy, "{'op':'subscribe','queue':'q','prefetch':200000}");
    client_line(busy);
    assert_quiet(quiet, 0);
    ck_assert_int_lt(stat_of(quiet, "expired"), 100000);
}
