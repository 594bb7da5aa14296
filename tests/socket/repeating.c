/* Connection timers with `every`. On a busy machine any expiry may be folded into the next, so
 * these tests count expiries as events plus `missed`. */
#include "socket/helpers.h"

#include <signal.h>

static int64_t expiries_in(Json *event) {
    return 1 + json_object_get_int64(field_at(event, "missed"));
}

/* Follows a timer to its last event, requires exact spacing, and returns the number of events. */
static int follow(Client *client, int64_t first_us, int64_t period_us, int64_t *last_us) {
    *last_us = first_us - period_us;
    for (int events = 1;; events++) {
        Json *event = client_event(client);
        *last_us += expiries_in(event) * period_us;
        assert_json(event, "{'due_us':%" PRId64 "}", *last_us);
        ck_assert_int_ge(field_int(event, "fired_us"), *last_us);
        if (field_at(event, "last"))
            return events;
    }
}

TEST(count_ends_a_timer_that_does_not_drift) {
    Client *client = fresh_client();
    int64_t before = wall_us(), last;
    int64_t first =
        field_int(client_ok(client, "{'op':'schedule','every':'1001us','count':200}"), "due_us");
    ck_assert_int_ge(first, before + 1000);
    ck_assert_int_eq(follow(client, first, 1001, &last), 200);
    assert_quiet(client, 5);
    ck_assert_int_eq(stat_of(client, "timers"), 0);
}

TEST(the_shortest_period_works) {
    Client *client = fresh_client();
    int64_t first = field_int(client_ok(client, "{'op':'schedule','every':'100us','count':100}"),
                              "due_us"),
            last;
    ck_assert_int_eq(follow(client, first, 100, &last), 100);
}

TEST(until_includes_an_expiry_at_that_very_instant) {
    Client *client = fresh_client();
    int64_t first = wall_us() + 50 * MS, last;
    schedule(client, "'every':'20ms','at':%" PRId64 "e-6,'until':%" PRId64 "e-6,'count':99", first,
             first + 100 * MS);
    follow(client, first, 20 * MS, &last);
    ck_assert_int_eq(last, first + 100 * MS);
    assert_quiet(client, 30);
}

TEST(the_first_expiry_is_at_after) {
    Client *client = fresh_client();
    int64_t id = schedule(client, "'every':'1h','after':0,'count':3");
    Json *event = assert_json(client_event(client), "{'last':null,'missed':null}");
    assert_json(entry_of(client, NULL, id), "{'count':2,'due_us':%" PRId64 "}",
                field_int(event, "due_us") + HOUR);
}

TEST(a_start_in_the_past_gives_one_event_and_keeps_the_phase) {
    Client *client = fresh_client();
    int64_t first = wall_us() - 10 * HOUR - HOUR / 2;
    int64_t id = schedule(client, "'every':'1h','at':%" PRId64 "e-6", first);
    assert_json(client_event(client), "{'missed':10,'due_us':%" PRId64 "}", first + 10 * HOUR);
    assert_json(entry_of(client, NULL, id), "{'clock':'elapsed','due_us':%" PRId64 "}",
                first + 11 * HOUR);
    assert_json(stats(client), "{'expired':1,'missed':10}");
}

TEST(expiries_after_until_are_not_counted_as_missed) {
    Client *client = fresh_client();
    schedule(client, "'every':10,'at':'@1000','until':'@1035'");
    assert_json(client_event(client), "{'missed':3,'due_us':1030000000,'last':true}");
}

TEST(reschedule_gives_a_new_phase) {
    Client *client = fresh_client();
    schedule(client, "'every':'10ms','after':60,'count':5,'name':'a'");
    int64_t first = wall_us() + 20 * MS, last;
    client_ok(client, "{'op':'reschedule','name':'a','at':%" PRId64 "e-6}", first);
    ck_assert_int_eq(follow(client, first, 10 * MS, &last), 5);
}

TEST(a_timer_rescheduled_past_its_until_fires_once_more) {
    Client *client = fresh_client();
    int64_t until = wall_us() + 300 * MS;
    client_send(client,
                "{'op':'schedule','name':'a','every':'1ms','until':%" PRId64 "e-6}\n"
                "{'op':'reschedule','name':'a','at':%" PRId64 "e-6}",
                until, until + 10 * MS);
    client_reply(client);
    assert_json(client_reply(client), "{'rescheduled':1}");
    assert_json(client_event(client), "{'last':true,'due_us':%" PRId64 "}", until + 10 * MS);
}

TEST(jitter_shifts_every_expiry_alike) {
    Client *client = fresh_client();
    int64_t first = field_int(
                client_ok(client, "{'op':'schedule','every':'5ms','jitter':'50ms','count':5}"),
                "due_us"),
            last;
    ck_assert_int_eq(follow(client, first, 5 * MS, &last), 5);
}

TEST(a_stall_of_the_daemon_gives_one_event_for_all_that_passed) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    schedule(client, "'every':'10ms'");
    kill(tqd->process->pid, SIGSTOP);
    await_wall_time(wall_us() + 200 * MS);
    int64_t resumed = wall_us();
    kill(tqd->process->pid, SIGCONT);
    Json *event;
    do
        event = client_event(client);
    while (field_int(event, "due_us") < resumed - 10 * MS);
    ck_assert_int_ge(expiries_in(event), 10);
}
