/* What one user makes the daemon and the kernel hold stays within one and a half quotas. */
#include "socket/excess.h"

#define QUOTA (16 * MIB)
#define MOST_HELD (QUOTA + QUOTA / 2)

static long resident_at_start;

/* Under caps on memory and processor time, but a sanitizer needs a vast address space. */
static Tqd *start(const char *const *args) {
    const char *cap = SANITIZED ? "--cpu=100" : text_format("--as=%d", 96 * MIB);
    Tqd *tqd = tqd_start(.args = args, .wrapper = STRINGS("prlimit", cap, "--cpu=100"));
    resident_at_start = resident_kib(tqd);
    return tqd;
}

static Tqd *start_with_room_for_others(void) {
    return start(STRINGS("--user-memory", "16M", "--max-memory", "32M"));
}

/* A sanitizer's own tables are resident too. */
static void assert_peak_within_bounds(const Tqd *tqd, long in_kernel) {
    long peak = process_status_field(tqd->process->pid, "VmHWM") - resident_at_start;
    ck_assert_int_le((SANITIZED ? 0 : peak * KIB) + in_kernel, MOST_HELD);
}

static void assert_others_are_served(const Tqd *tqd) {
    Client *clients[] = {client_connect(tqd), client_connect_as(tqd, &eve)};
    for (int i = 0; i < LENGTH_OF(clients); i++) {
        schedule(clients[i], "'after':0,'data':'%s'", text_repeat("x", 100 * KIB));
        ck_assert_uint_eq(strlen(field_text(client_event(clients[i]), "data")), 100 * KIB);
    }
}

/* Until two looks, some time apart, find the same number of expiries sent. */
static void await_standstill(const Tqd *tqd) {
    Client *observer = client_connect(tqd);
    int64_t before = -1;
    for (int64_t start = elapsed_us(), now; (now = stat_of(observer, "expired")) != before || !now;
         before = now) {
        suite_await_step(start, "events that nobody reads stop");
        sleep_ms(100);
    }
    client_close(observer);
}

TEST_AS_ROOT(unfinished_lines_on_many_connections_are_bounded) {
    Tqd *tqd = start_with_room_for_others();
    Crowd crowd = crowd_writing(tqd, &ann, 1500, text_repeat(" ", 32000));
    Client *last = crowd.clients[crowd.count - 1];
    assert_json(client_reply(last), "{'error':'quota_exceeded'}");
    assert_others_are_served(tqd);
    assert_peak_within_bounds(tqd, 0);
    write_text(last, "\n");
    client_ok(last, "{'op':'cancel','queue':'%s','name':'%s'}", text_repeat("q", 255),
              text_repeat("n", 255));
}

TEST_AS_ROOT(events_that_nobody_reads_are_bounded_and_none_is_damaged) {
    Tqd *tqd = start_with_room_for_others();
    const char *data = text_repeat("x", 2000);
    Crowd crowd = crowd_writing(tqd, &ann, 600,
                                quoted("{'op':'schedule','every':0.001,'data':'%s'}\n", data));
    await_standstill(tqd);
    assert_others_are_served(tqd);
    assert_peak_within_bounds(tqd, crowd_unread(crowd));
    assert_json(client_reply(crowd.clients[0]), "{'ok':true}");
    for (int i = 0; i < 200; i++)
        ck_assert_str_eq(field_text(client_event(crowd.clients[0]), "data"), data);
}

TEST_AS_ROOT(copies_of_a_large_job_for_workers_that_never_read_are_bounded) {
    Tqd *tqd = start_with_room_for_others();
    Client *producer = client_connect_as(tqd, &ann);
    Crowd crowd = crowd_writing(tqd, &ann, 300, with_quotes("{'op':'subscribe','queue':'q'}\n"));
    schedule_many(producer, "", 50,
                  text_format("'queue':'q','durable':false,'after':0,'data':'%s'",
                              text_repeat("x", 250 * KIB)));
    await_standstill(tqd);
    assert_others_are_served(tqd);
    assert_peak_within_bounds(tqd, crowd_unread(crowd));
    crowd_close(crowd);
    Client *worker = subscriber(tqd, text_format("'queue':'q','uid':%u", ann.uid));
    for (int i = 0; i < 50; i++)
        ack(worker, client_event(worker));
}

TEST_AS_ROOT(many_workers_of_a_user_far_past_the_quota_get_large_jobs_and_send_long_results) {
    Tqd *tqd = tqd_start();
    schedule_many(client_connect(tqd), "", 300,
                  text_format("'queue':'q','after':0,'data':'%s'", text_repeat("x", 10 * KIB)));
    tqd->options.args = STRINGS("--user-memory", "1M");
    tqd_restart(tqd);
    Client *workers[12];
    for (int i = 0; i < LENGTH_OF(workers); i++)
        workers[i] = subscriber(tqd, "'queue':'q'");
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < LENGTH_OF(workers); i++)
            client_send(workers[i], "{'op':'ack','receipt':%" PRId64 ",'result':'%s'}",
                        field_int(client_event(workers[i]), "receipt"), text_repeat("r", 4000));
        for (int i = 0; i < LENGTH_OF(workers); i++)
            assert_json(client_reply(workers[i]), "{'acked':1}");
    }
}

TEST(a_connection_that_is_over_stays_counted_until_its_replies_are_read) {
    Tqd *tqd = tqd_start();
    Client *observer = client_connect(tqd), *client = client_connect(tqd);
    write_text(client, text_repeat(with_quotes("{'op':'ping'}\n"), 2000));
    client_half_close(client);
    AWAIT(crowd_unread((Crowd){1, &client}) == 2000 * (long)strlen("{'ok':true}\n"));
    ck_assert_int_eq(stat_of(observer, "connections"), 2);
    ck_assert_int_eq(client_await_end(client), 2000);
}

TEST(the_holes_that_cancelled_timers_leave_are_used_again) {
    Tqd *tqd = start(STRINGS("--user-memory", "16M"));
    Client *client = client_connect(tqd);
    for (int payload = 300; payload < 600; payload += 40)
        ck_assert_int_gt(fill_and_thin_out(client, payload, 100) * payload, QUOTA / 2);
    assert_peak_within_bounds(tqd, 0);
}

TEST(holes_that_are_too_small_to_use_count_against_the_quota) {
    Tqd *tqd = start(STRINGS("--user-memory", "16M"));
    Client *client = client_connect(tqd);
    for (int payload = 300; payload < 100 * KIB; payload *= 4)
        fill_and_thin_out(client, payload, 8);
    assert_peak_within_bounds(tqd, 0);
    client_ok(client, "{'op':'cancel','all':true}");
    ck_assert_int_gt(fill_and_thin_out(client, 9000, 2) * 9000, QUOTA * 9 / 10);
}

TEST_AS_ROOT(by_default_one_user_cannot_fill_the_daemon) {
    Tqd *tqd = start(STRINGS("--max-memory", "16M"));
    fill_quota(client_connect_as(tqd, &ann), "");
    crowd_writing(tqd, &ann, 300, text_repeat(" ", 32000));
    assert_others_are_served(tqd);
}
