/* Timers with callbacks. The mock puts events in one read, which a real daemon may not. */
#include "harness.h"

typedef struct Canceller {
    TqTimerId target;
    int calls;
    int result;
} Canceller;

static void cancel_target(TqClient *client, TqTimerId timer, const TqMessage *event, void *data) {
    Canceller *canceller = data;
    (void)timer, (void)event;
    canceller->calls++;
    canceller->result = tq_cancel(client, canceller->target);
}

TEST(a_timer_cancelled_by_a_callback_does_not_run_though_its_event_has_come) {
    Mock *mock = mock_start();
    Canceller first = {0};
    Record second = {0};
    tq_on_event(mock->client, record, &second);
    assert_ok(tq_run_after(mock->client, 0, cancel_target, &first, NULL));
    assert_ok(tq_run_after(mock->client, 0, record_timer, &second, &first.target));

    const TqMessage *name = tq_message_first(message_of(mock_read(mock)), "names");
    const char *second_name = json_of(tq_message_next(name), NULL);
    mock_say(mock, "{'ok':true}");
    mock_expire(mock, json_of(name, NULL));
    mock_expire(mock, second_name);

    assert_result(tq_dispatch(mock->client, 0), 2);
    ck_assert_int_eq(first.result, 1);
    ck_assert_int_eq(second.count, 0);
    ck_assert_str_eq(json_of(message_of(mock_read(mock)), "name"), second_name);
}

TEST(a_repeating_timer_cancels_itself) {
    Mock *mock = mock_start();
    Canceller self = {0};
    assert_ok(tq_run_every(mock->client, TQ_SEC, cancel_target, &self, &self.target));

    const char *name = json_of(message_of(mock_read(mock)), "name");
    mock_say(mock, "{'ok':true}");
    mock_expire(mock, name);
    mock_expire(mock, name);
    assert_result(tq_dispatch(mock->client, 0), 2);
    ck_assert_int_eq(self.calls, 1);
    ck_assert_int_eq(self.result, 1);
}

TEST(a_stale_id_or_event_does_not_touch_the_next_timer) {
    Mock *mock = mock_start();
    Record seen = {0};
    TqTimerId stale, fresh;
    assert_ok(tq_run_after(mock->client, 0, record_timer, &seen, &stale));
    const char *stale_name = json_of(message_of(mock_read(mock)), "name");
    assert_result(tq_cancel(mock->client, stale), 1);
    assert_ok(tq_run_after(mock->client, TQ_SEC, record_timer, &seen, &fresh));

    mock_say(mock, "{'ok':true}");
    mock_expire(mock, stale_name);
    assert_result(tq_dispatch(mock->client, 0), 1);
    ck_assert_int_eq(seen.count, 0);
    assert_result(tq_cancel(mock->client, stale), 0);
    assert_result(tq_cancel(mock->client, 0), 0);
    assert_result(tq_cancel(mock->client, UINT64_MAX), 0);
    assert_result(tq_cancel(mock->client, fresh), 1);
}

static const char *const foreign_fields[] = {"name", "names", "queue"};

TEST_EACH(only_an_unnamed_connection_timer_can_have_a_callback, foreign_fields) {
    TqRequest *schedule = request_of("schedule");
    tq_request_set_string(schedule, foreign_fields[_i], "x");
    assert_result(tq_run(mock_start()->client, schedule, record_timer, NULL, NULL), -EINVAL);
}

TEST(timers_fire_in_order_and_never_early) {
    TqClient *client = connect_to(tqd_start()->socket);
    Record seen = {0};
    TqTimerId late, soon, cancelled;
    int64_t start = elapsed_us();
    assert_ok(tq_run_after(client, 60 * TQ_MSEC, record_timer, &seen, &late));
    assert_ok(tq_run_after(client, 0, record_timer, &seen, &soon));
    assert_ok(tq_run_after(client, 0, record_timer, &seen, &cancelled));
    assert_result(tq_cancel(client, cancelled), 1);

    DISPATCH_UNTIL(client, seen.count == 2);
    ck_assert_int_ge(elapsed_us() - start, 60 * TQ_MSEC);
    ck_assert(seen.timers[0] == soon && seen.timers[1] == late);
    assert_result(tq_cancel(client, late), 0);
}

TEST(run_at_keeps_the_exact_instant) {
    TqClient *client = connect_to(tqd_start()->socket);
    Record seen = {0};
    int64_t instant = wall_us() + 50001;
    assert_ok(tq_run_at(client, instant, record_timer, &seen, NULL));

    DISPATCH_UNTIL(client, seen.count == 1);
    ck_assert_int_ge(wall_us(), instant);
    assert_result(tq_message_get_integer(seen.messages[0], "due_us", 0), instant);
}

TEST(cancel_ends_the_timer_in_the_daemon_too) {
    TqClient *client = connect_to(tqd_start()->socket);
    Record seen = {0};
    TqTimerId timer;
    assert_ok(tq_run_every(client, 5 * TQ_MSEC, record_timer, &seen, &timer));
    DISPATCH_UNTIL(client, seen.count >= 3);

    assert_result(tq_cancel(client, timer), 1);
    ck_assert_str_eq(json_of(call_ok(client, request_of("stats")), "timers"), "0");
}

TEST(a_counted_timer_is_over_after_its_last_event) {
    TqClient *client = connect_to(tqd_start()->socket);
    TqRequest *schedule = request_of("schedule");
    Record seen = {0};
    TqTimerId timer;
    tq_request_set_string(schedule, "every", "5ms");
    tq_request_set_integer(schedule, "count", 3);
    tq_request_set_string(schedule, "data", "tea");
    assert_ok(tq_run(client, schedule, record_timer, &seen, &timer));

    DISPATCH_UNTIL(client, seen.count == 3);
    ck_assert_str_eq(tq_message_get_string(seen.messages[2], "data", NULL), "tea");
    assert_result(tq_cancel(client, timer), 0);
}

TEST(a_refused_timer_is_reported_and_its_neighbours_fire) {
    TqClient *client = connect_to(tqd_start()->socket);
    Record fired = {0}, errors = {0};
    TqTimerId refused;
    tq_on_error(client, record_timer, &errors);
    assert_ok(tq_run_at(client, wall_us(), record_timer, &fired, NULL));
    assert_ok(tq_run_at(client, INT64_MAX, record_timer, &fired, &refused));
    assert_ok(tq_run_at(client, wall_us(), record_timer, &fired, NULL));

    DISPATCH_UNTIL(client, fired.count == 2);
    ck_assert_int_eq(errors.count, 1);
    ck_assert_uint_eq(errors.timers[0], refused);
    assert_result(tq_cancel(client, refused), 0);
}

TEST(a_killed_daemon_ends_the_loop) {
    Tqd *tqd = tqd_start();
    TqClient *client = connect_to(tqd->socket);
    assert_ok(tq_run_after(client, HOUR_US, record_timer, NULL, NULL));
    assert_ok(tq_drain(client, 0));
    tqd_kill(tqd);
    assert_result(tq_loop(client), -ECONNRESET);
}
