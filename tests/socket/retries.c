/* Receipts, leases, back-off and failure, also of repeating timers. */
#include "socket/helpers.h"

static void assert_receipt_is_void(Client *client, int64_t receipt) {
    const char *requests[][2] = {{"ack", "acked"}, {"retry", "retried"}, {"extend", "extended"}};
    for (int i = 0; i < LENGTH_OF(requests); i++)
        assert_json(client_ok(client, "{'op':'%s','receipt':%" PRId64 "}", requests[i][0], receipt),
                    "{'%s':0}", requests[i][1]);
}

static void assert_redelivery(Json *event, Json *first, int attempt) {
    assert_json(event, "{'id':%" PRId64 ",'due_us':%" PRId64 ",'attempt':%d}",
                field_int(first, "id"), field_int(first, "due_us"), attempt);
    ck_assert_int_ne(field_int(event, "receipt"), field_int(first, "receipt"));
}

TEST(a_receipt_serves_only_its_holder_and_only_once) {
    Tqd *tqd = tqd_start();
    Client *worker = subscriber(tqd, "'queue':'q'");
    schedule(worker, "'queue':'q','after':0");
    Json *first = client_event(worker);
    assert_receipt_is_void(client_connect(tqd), field_int(first, "receipt"));
    assert_receipt_is_void(worker, 9007199254740991);
    retry(worker, first, "'after':0");
    Json *second = client_event(worker);
    assert_redelivery(second, first, 2);
    assert_receipt_is_void(worker, field_int(first, "receipt"));
    ack(worker, second);
    assert_receipt_is_void(worker, field_int(second, "receipt"));
}

TEST(a_waiting_retry_is_pending_and_shows_its_reason) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    int64_t id = schedule(worker, "'queue':'q','at':'@1000'");
    int64_t before = wall_us();
    retry(worker, client_event(worker), "'after':'1h','reason':'said \\'no\\''");
    Json *entry = assert_json(
        entry_of(worker, "q", id),
        "{'state':'pending','attempts':1,'owed_us':1000000000,'reason':'said \\'no\\''}");
    ck_assert_int_ge(field_int(entry, "due_us"), before + HOUR);
    assert_json(client_ok(worker, "{'op':'reschedule','queue':'q','id':%" PRId64 ",'after':0}", id),
                "{'rescheduled':1}");
    assert_json(client_event(worker), "{'attempt':2,'due_us':1000000000}");
}

TEST(the_default_wait_doubles_up_to_an_hour_and_the_25th_attempt_is_the_last) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    int64_t id = schedule(worker, "'queue':'q','name':'a','after':0,'durable':false");
    for (int attempt = 1; attempt < 25; attempt++) {
        Json *event = assert_json(client_event(worker), "{'attempt':%d}", attempt);
        int64_t wait = attempt > 12 ? HOUR : SECOND << (attempt - 1), before = wall_us();
        retry(worker, event, "");
        int64_t due = field_int(entry_of(worker, "q", id), "due_us");
        ck_assert_int_ge(due, before + wait - MS);
        ck_assert_int_le(due, wall_us() + wait * 3 / 2 + MS);
        client_ok(worker, "{'op':'reschedule','queue':'q','name':'a','after':0}");
    }
    retry(worker, client_event(worker), "");
    assert_json(entry_of(worker, "q", id), "{'state':'failed','attempts':25,'max_attempts':null}");
}

TEST(a_lost_connection_is_a_retry_with_no_wait_the_first_time) {
    Tqd *tqd = tqd_start();
    Client *observer = client_connect(tqd), *worker = subscriber(tqd, "'queue':'q'");
    int64_t id = schedule(observer, "'queue':'q','after':0");
    Json *first = client_event(worker);
    client_close(worker);
    AWAIT(stat_of(observer, "queues.0.leased") == 0);
    assert_json(entry_of(observer, "q", id), "{'state':'ready'}");
    worker = subscriber(tqd, "'queue':'q'");
    assert_redelivery(client_event(worker), first, 2);
    int64_t before = wall_us();
    client_close(worker);
    ck_assert_int_ge(field_int(await_state(observer, "q", id, "pending"), "due_us"),
                     before + SECOND);
}

TEST(a_lapsed_lease_is_a_retry) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','lease':'50ms'");
    int64_t id = schedule(worker, "'queue':'q','after':0,'max_attempts':2");
    Json *first = client_event(worker), *second = client_event(worker);
    assert_redelivery(second, first, 2);
    ck_assert_int_ge(field_int(second, "fired_us"), field_int(first, "fired_us") + 50 * MS);
    assert_receipt_is_void(worker, field_int(first, "receipt"));
    await_state(worker, "q", id, "failed");
    assert_receipt_is_void(worker, field_int(second, "receipt"));
}

TEST(extend_restarts_the_lease) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','lease':'700ms'");
    schedule(worker, "'queue':'q','after':0,'durable':false");
    Json *first = client_event(worker);
    assert_quiet(worker, 100);
    int64_t extended = wall_us();
    assert_json(
        client_ok(worker, "{'op':'extend','receipt':%" PRId64 "}", field_int(first, "receipt")),
        "{'extended':1}");
    ck_assert_int_ge(field_int(client_event(worker), "fired_us"), extended + 700 * MS);
}

TEST(a_lease_of_zero_never_lapses) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','lease':'1ms'");
    client_ok(worker, "{'op':'subscribe','queue':'q','lease':0}");
    schedule(worker, "'queue':'q','after':0");
    Json *event = client_event(worker);
    assert_json(
        client_ok(worker, "{'op':'extend','receipt':%" PRId64 "}", field_int(event, "receipt")),
        "{'extended':1}");
    assert_quiet(worker, 50);
    ack(worker, event);
}

static int64_t make_failed(Client *worker, const char *name) {
    int64_t id = schedule(worker, "'queue':'q','name':'%s','after':0,'max_attempts':1", name);
    retry(worker, client_event(worker), "'after':0,'reason':'broken'");
    assert_json(entry_of(worker, "q", id), "{'state':'failed','reason':'broken'}");
    return id;
}

TEST(failed_timers_stay_until_rescheduled_or_cancelled) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    schedule(worker, "'queue':'q','name':'healthy','after':60");
    int64_t id = make_failed(worker, "a");
    assert_quiet(worker, 10);
    assert_json(client_ok(worker, "{'op':'reschedule','queue':'q','state':'failed','after':0}"),
                "{'rescheduled':1}");
    retry(worker, assert_json(client_event(worker), "{'id':%" PRId64 ",'attempt':1}", id), "");
    make_failed(worker, "b");
    assert_json(stats(worker), "{'failed':3,'queues':[{'failed':2,'pending':1,'timers':3}]}");
    assert_json(client_ok(worker, "{'op':'cancel','queue':'q','state':'failed'}"),
                "{'cancelled':2}");
    assert_json(list_all(worker, "'queue':'q'"), "[{'name':'healthy'}]");
}

TEST(scheduling_the_name_of_a_failed_timer_discards_it) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    make_failed(worker, "a");
    make_failed(worker, "b");
    schedule(worker, "'queue':'q','name':'a','after':60");
    assert_json(
        client_ok(worker, "{'op':'schedule','queue':'q','name':'b','after':60,'if_exists':'keep'}"),
        "{'kept':null}");
    assert_json(list_all(worker, "'queue':'q'"), "[{'state':'pending'},{'state':'pending'}]");
}

static void assert_folds_into(Json *later, Json *earlier, int64_t period, bool earlier_was_done) {
    int64_t periods = (field_int(later, "due_us") - field_int(earlier, "due_us")) / period;
    int64_t carried = earlier_was_done ? -1 : json_object_get_int64(field_at(earlier, "missed"));
    ck_assert_int_gt(periods, 0);
    ck_assert_int_eq(field_int(later, "due_us"), field_int(earlier, "due_us") + periods * period);
    ck_assert_int_eq(json_object_get_int64(field_at(later, "missed")), periods + carried);
}

TEST(a_repeating_timer_has_one_delivery_out_and_counts_acknowledged_ones) {
    Client *worker = subscriber(tqd_start(), "'queue':'q','prefetch':10");
    schedule(worker, "'queue':'q','every':'5ms','count':2");
    Json *first = assert_json(client_event(worker), "{'last':null}");
    assert_quiet(worker, 50);
    ack(worker, first);
    Json *second = assert_json(client_event(worker), "{'attempt':1,'last':true}");
    assert_folds_into(second, first, 5 * MS, true);
    ck_assert_int_ge(field_int(second, "missed"), 8);
    ack(worker, second);
    ck_assert_int_eq(stat_of(worker, "timers"), 0);
}

TEST(a_repeating_timer_without_subscriber_delivers_its_latest_expiry) {
    Client *client = fresh_client();
    int64_t first =
        field_int(client_ok(client, "{'op':'schedule','queue':'q','every':'5ms'}"), "due_us");
    await_wall_time(first + 50 * MS);
    client_ok(client, "{'op':'subscribe','queue':'q'}");
    Json *event = client_event(client);
    ck_assert_int_ge(field_int(event, "missed"), 10);
    ck_assert_int_eq(field_int(event, "due_us"), first + field_int(event, "missed") * 5 * MS);
}

TEST(a_retry_that_waits_at_the_next_expiry_is_folded_into_it) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    schedule(worker, "'queue':'q','every':'50ms'");
    Json *first = client_event(worker);
    retry(worker, first, "'after':'1h'");
    assert_folds_into(client_event(worker), first, 50 * MS, false);
}

TEST(a_repeating_timer_is_retried_between_its_expiries) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    int64_t id = schedule(worker, "'queue':'q','every':'1h','after':0,'count':2");
    Json *first = client_event(worker);
    int64_t next = field_int(first, "due_us") + HOUR;
    assert_json(entry_of(worker, "q", id), "{'state':'leased','next_us':%" PRId64 "}", next);
    retry(worker, first, "'after':'5ms','reason':'busy'");
    Json *second = client_event(worker);
    assert_redelivery(second, first, 2);
    ack(worker, second);
    assert_json(entry_of(worker, "q", id),
                "{'state':'pending','due_us':%" PRId64 ",'count':1,'attempts':null,'next_us':null}",
                next);
}

TEST(only_the_final_expiry_of_a_repeating_timer_can_fail) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    int64_t endless = schedule(worker, "'queue':'q','every':'1h','after':0,'max_attempts':1");
    Json *event = client_event(worker);
    retry(worker, event, "'after':0");
    assert_json(entry_of(worker, "q", endless), "{'state':'pending','due_us':%" PRId64 "}",
                field_int(event, "due_us") + HOUR);
    int64_t ending =
        schedule(worker, "'queue':'q','every':10,'at':'@1000','until':'@1015','max_attempts':1");
    retry(worker, assert_json(client_event(worker), "{'last':true}"), "");
    assert_json(entry_of(worker, "q", ending), "{'state':'failed'}");
}

TEST(rescheduling_a_leased_repeating_timer_moves_its_next_expiry) {
    Client *worker = subscriber(tqd_start(), "'queue':'q'");
    int64_t id = schedule(worker, "'queue':'q','name':'a','every':'1h','after':0");
    Json *held = client_event(worker);
    assert_json(client_ok(worker, "{'op':'reschedule','queue':'q','name':'a','at':4102444800}"),
                "{'rescheduled':1}");
    ack(worker, held);
    assert_json(entry_of(worker, "q", id), "{'state':'pending','due_us':%" PRId64 "}",
                YEAR_2100_US);
}
