/* The rest of the protocol, against the real daemon. */
#include "harness.h"

static TqRequest *queue_request(const char *op) {
    TqRequest *request = request_of(op);
    tq_request_set_string(request, "queue", "q");
    return request;
}

/* Names them 0, 1, 2... */
static void send_many(TqClient *client, TqRequest *request, int count) {
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        tq_request_set_string(request, "name", name);
        tq_request_set_micros(request, "after", HOUR_US + i);
        assert_ok(tq_send(client, request, NULL, NULL));
    }
}

static int64_t stat_of(TqClient *client, const char *field) {
    return tq_message_get_integer(call_ok(client, request_of("stats")), field, -1);
}

TEST(a_payload_comes_back_byte_for_byte) {
    const char *payload =
        "{ \"a\":1.10,\"a\":123456789012345678901234,\"\\u0000\":\"\\ud836\\udc00\"}";
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = request_of("schedule");
    Record events = {0};
    tq_on_event(client, record, &events);
    tq_request_set_micros(schedule, "after", 0);
    tq_request_set_json(schedule, "data", payload, strlen(payload));
    const TqMessage *reply = call_ok(client, schedule);

    DISPATCH_UNTIL(client, events.count == 1);
    ck_assert_str_eq(json_of(events.messages[0], "data"), payload);
    ck_assert_str_eq(json_of(events.messages[0], "id"), json_of(reply, "id"));
}

TEST(a_delivery_is_extended_retried_and_acknowledged) {
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = queue_request("schedule");
    Record events = {0};
    tq_on_event(client, record, &events);
    tq_request_set_micros(schedule, "after", 0);
    call_ok(client, schedule);
    assert_ok(tq_subscribe(client, "q", 1));

    DISPATCH_UNTIL(client, events.count == 1);
    int64_t receipt = tq_message_get_integer(events.messages[0], "receipt", 0);
    assert_ok(tq_extend(client, receipt));
    assert_ok(tq_retry(client, receipt, "not \"now\""));

    DISPATCH_UNTIL(client, events.count == 2);
    ck_assert_str_eq(json_of(events.messages[1], "attempt"), "2");
    assert_ok(tq_ack(client, tq_message_get_integer(events.messages[1], "receipt", 0)));
    assert_ok(tq_drain(client, 0));
    assert_result(stat_of(client, "acked"), 1);
}

TEST(one_bad_request_does_not_fail_its_neighbours) {
    const char *const bad_names[] = {"", "a\tb", "\x7F", text_repeat("x", 256)};
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = request_of("schedule");
    Record errors = {0};
    tq_on_error(client, record_timer, &errors);
    tq_request_set_micros(schedule, "after", HOUR_US);

    for (int i = 0; i < 3 * LENGTH_OF(bad_names); i++) {
        const char *name = i % 3 == 1 ? bad_names[i / 3] : text_format("%d", i);
        tq_request_set_string(schedule, "name", name);
        assert_ok(tq_send(client, schedule, NULL, NULL));
    }
    for (int64_t receipt = -1; receipt <= 2; receipt++)
        assert_ok(tq_ack(client, receipt));

    assert_ok(tq_drain(client, 0));
    ck_assert_int_eq(errors.count, LENGTH_OF(bad_names) + 2);
    assert_result(stat_of(client, "timers"), 2 * LENGTH_OF(bad_names));
}

static const size_t payload_sizes[] = {1, 4000, 20000};

TEST_EACH(merged_batches_stay_within_the_limits, payload_sizes) {
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = queue_request("schedule");
    const char *quotes = text_repeat("\"", payload_sizes[_i] == 1 ? 251 : 1);
    tq_request_set_string(schedule, "data", text_repeat("x", payload_sizes[_i]));
    tq_request_set_micros(schedule, "after", HOUR_US);

    for (int i = 0; i < 1100; i++) {
        tq_request_set_string(schedule, "name", text_format("%s%04d", quotes, i));
        assert_ok(tq_send(client, schedule, NULL, NULL));
    }
    assert_ok(tq_drain(client, 0));
    assert_result(stat_of(client, "timers"), 1100);
}

TEST(a_million_sends_become_a_few_thousand_requests) {
    TqClient *client = connect_to(tqd_start()->socket);
    send_many(client, request_of("schedule"), 1000000);
    assert_ok(tq_drain(client, 0));
    assert_result(stat_of(client, "timers"), 1000000);
    ck_assert_int_lt(stat_of(client, "requests"), 5000);
}

static void count_success(TqClient *client, const TqMessage *reply, void *count) {
    (void)client;
    *(int *)count += tq_message_get_bool(reply, "ok");
}

/* The daemon stops reading once 32 MiB of replies wait, which is far fewer than these. */
TEST(queueing_without_running_the_loop_does_not_deadlock) {
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *ping = request_of("ping");
    int count = 0;
    tq_request_set_string(ping, "tag", text_repeat("x", 255));
    for (int i = 0; i < 200000; i++)
        assert_ok(tq_send(client, ping, count_success, &count));
    ck_assert_int_eq(count, 0);

    assert_ok(tq_drain(client, 0));
    ck_assert_int_eq(count, 200000);
}

enum {
    LISTED = 10000
};

typedef struct Copier {
    TqClient *to;
    TqRequest *restore;
    int count;
    int stop_at;
} Copier;

static int copy_entry(const TqMessage *entry, void *userdata) {
    Copier *copier = userdata;
    size_t length;
    const char *json = tq_message_get_json(entry, NULL, &length);
    tq_request_set_entry(copier->restore, json, length);
    assert_ok(tq_send(copier->to, copier->restore, NULL, NULL));
    return ++copier->count == copier->stop_at ? 7 : 0;
}

static const int stops[] = {0, 5};

TEST_EACH(listed_entries_are_restored_elsewhere, stops) {
    TqClient *from = connect_to(tqd_start()->socket);
    Copier copier = {connect_to(tqd_start()->socket), request_of("restore"), 0, stops[_i]};
    send_many(from, queue_request("schedule"), LISTED);

    assert_result(tq_list(from, queue_request("list"), copy_entry, &copier, NULL), _i ? 7 : 0);
    assert_ok(tq_drain(copier.to, 0));
    assert_result(stat_of(copier.to, "timers"), _i ? stops[_i] : LISTED);
    ck_assert_int_eq(copier.count, _i ? stops[_i] : LISTED);
    assert_result(stat_of(from, "timers"), LISTED);
}

TEST(a_refused_list_hands_over_the_reason) {
    TqRequest *list = request_of("list");
    TqMessage *refusal;
    tq_request_set_string(list, "state", "asleep");
    assert_result(tq_list(connect_to(tqd_start()->socket), list, NULL, NULL, &refusal), -EREMOTEIO);
    ck_assert_str_eq(tq_message_get_error(refusal), "bad_request");
    tq_message_free(refusal);
}

TEST(after_a_shutdown_replies_and_events_still_come) {
    const char *line = quoted("{'op':'schedule','after':'20ms'}");
    TqClient *client = connect_to(tqd_start()->socket);
    Record seen = {0};
    tq_on_event(client, record, &seen);
    assert_result(tq_send_line(client, line, strlen(line), record, &seen), 1);
    assert_ok(tq_shutdown(client));

    assert_result(tq_ack(client, 1), -ESHUTDOWN);
    assert_result(tq_loop(client), -ESHUTDOWN);
    ck_assert_int_eq(seen.count, 2);
}

TEST(closing_sends_what_is_queued) {
    Tqd *tqd = tqd_start();
    TqClient *client, *observer = connect_to(tqd->socket);
    assert_ok(tq_connect(tqd->socket, &client));
    send_many(client, queue_request("schedule"), 50000);
    tq_close(client);
    AWAIT(stat_of(observer, "timers") == 50000);
}

static void call_inside(TqClient *client, TqTimerId timer, const TqMessage *event, void *timers) {
    (void)timer;
    *(int64_t *)timers = stat_of(client, "timers");
    ck_assert_str_eq(tq_message_get_string(event, "event", NULL), "expired");
    tq_quit(client);
}

TEST(a_callback_may_make_a_blocking_call) {
    TqClient *client = connect_to(tqd_start()->socket);
    int64_t timers = -1;
    assert_ok(tq_run_after(client, 0, call_inside, &timers, NULL));
    assert_ok(tq_loop(client));
    ck_assert_int_eq(timers, 0);
}

static int count_own_payload(const TqMessage *entry, void *count) {
    const char *name = tq_message_get_string(entry, "name", NULL);
    *(int *)count += strncmp(tq_message_get_string(entry, "data", NULL), name, strlen(name)) == 0;
    return 0;
}

TEST_EACH(requests_with_their_own_payloads_are_merged, payload_sizes) {
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = queue_request("schedule");
    const char *padding = text_repeat("x", payload_sizes[_i]);
    for (int i = 0; i < 1100; i++) {
        tq_request_set_string(schedule, "name", text_format("%d.", i));
        tq_request_set_string(schedule, "data", text_format("%d.%s", i, padding));
        tq_request_set_micros(schedule, "after", HOUR_US + i);
        assert_ok(tq_send(client, schedule, NULL, NULL));
    }
    assert_ok(tq_drain(client, 0));
    ck_assert_int_lt(stat_of(client, "requests"), 200);
    int count = 0;
    assert_ok(tq_list(client, queue_request("list"), count_own_payload, &count, NULL));
    ck_assert_int_eq(count, 1100);
}

TEST(a_payload_that_nests_too_deeply_does_not_fail_its_neighbours) {
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = queue_request("schedule");
    Record errors = {0};
    tq_on_error(client, record_timer, &errors);
    tq_request_set_micros(schedule, "after", HOUR_US);
    for (const int *depth = (int[]){63, 64, 65, 64, 1, 0}; *depth; depth++) {
        const char *json = text_format("%s%s", text_repeat("[", *depth), text_repeat("]", *depth));
        tq_request_set_json(schedule, "data", json, strlen(json));
        assert_ok(tq_send(client, schedule, NULL, NULL));
    }
    assert_ok(tq_drain(client, 0));
    ck_assert_int_eq(errors.count, 1);
    assert_result(stat_of(client, "timers"), 4);
}

static const TqMessage *await_event(TqClient *client, Record *events, int number) {
    DISPATCH_UNTIL(client, events->count >= number);
    return events->messages[number - 1];
}

static int64_t receipt_of(const TqMessage *message) {
    return tq_message_get_integer(message, "receipt", 0);
}

TEST(a_job_is_released_chained_and_failed_and_the_history_says_so) {
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = queue_request("schedule"), *ack = request_of("ack");
    Record events = {0};
    tq_on_event(client, record, &events);
    tq_request_set_micros(schedule, "after", 0);
    call_ok(client, schedule);
    assert_ok(tq_subscribe(client, "q", 1));

    assert_ok(tq_release(client, receipt_of(await_event(client, &events, 1)), 0));
    ck_assert_str_eq(json_of(await_event(client, &events, 2), "attempt"), "1");
    tq_request_set_integer(ack, "receipt", receipt_of(events.messages[1]));
    tq_request_set_request_array(ack, "then", (const TqRequest *[]){schedule}, 1);
    const TqMessage *next = tq_message_first(call_ok(client, ack), "ids");
    ck_assert_str_eq(json_of(await_event(client, &events, 3), "id"), json_of(next, NULL));

    const char *traceback = text_format("start\n%s\xFF end", text_repeat("\x01", 1000000));
    assert_ok(tq_fail(client, receipt_of(events.messages[2]), traceback, traceback));
    assert_ok(tq_drain(client, 0));
    const TqMessage *run = tq_message_first(call_ok(client, queue_request("history")), "runs");
    ck_assert_str_eq(json_of(run, "outcome"), "\"failed\"");
    assert_contains(json_of(run, "reason"), "\"start");
    assert_contains(json_of(run, "result"), " end\"");
}

TEST(a_running_job_is_reclaimed_after_a_crash) {
    Tqd *tqd = tqd_start();
    TqClient *client = connect_to(tqd->socket);
    TqRequest *schedule = queue_request("schedule");
    Record events = {0}, replies = {0};
    tq_on_event(client, record, &events);
    tq_request_set_micros(schedule, "after", 0);
    call_ok(client, schedule);
    assert_ok(tq_subscribe(client, "q", 1));
    const TqMessage *event = await_event(client, &events, 1);
    tqd_kill(tqd);

    client = connect_to(tqd_resume(tqd)->socket);
    assert_ok(tq_subscribe(client, "q", 0));
    assert_ok(tq_reclaim(client, event, record, &replies));
    assert_ok(tq_ack_with_result(client, receipt_of(await_event(client, &replies, 1)), "done"));
    assert_ok(tq_drain(client, 0));
    assert_result(stat_of(client, "timers"), 0);
}
