/* What a client may rely on when the daemon stops, crashes, or waits for its disk. */
#include "socket/helpers.h"

#include <signal.h>
#include <stdlib.h>

static Client *crash_and_reconnect(Tqd *tqd) {
    tqd_kill(tqd);
    return client_connect(tqd_resume(tqd));
}

static void (*const endings[])(Tqd *) = {tqd_stop, tqd_kill};

TEST_EACH(only_durable_timers_survive_and_connections_are_closed, endings) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    schedule(client, "'after':60");
    schedule(client, "'after':60,'queue':'q','durable':false");
    Json *reply = client_ok(client, "{'op':'schedule','after':60,'queue':'q'}");
    endings[_i](tqd);
    ck_assert_int_eq(client_await_end(client), 0);
    Json *entries = list_all(client_connect(tqd_resume(tqd)), "'all':true");
    assert_json(entries, "[{'id':%" PRId64 ",'clock':'elapsed'}]", field_int(reply, "id"));
    ck_assert_int_lt(llabs(field_int(entries, "0.due_us") - field_int(reply, "due_us")), MS);
}

TEST(what_was_acked_cancelled_or_replaced_stays_gone) {
    Tqd *tqd = tqd_start();
    Client *client = subscriber(tqd, "'queue':'q'");
    client_ok(client, "{'op':'schedule','queue':'q','names':['acked','cancelled','moved','volatile'"
                      "],'after':[0,60,60,60]}");
    ack(client, client_event(client));
    client_ok(client, "{'op':'cancel','queue':'q','prefix':'c'}");
    client_ok(client, "{'op':'reschedule','queue':'q','name':'moved','at':4102444800}");
    schedule(client, "'queue':'q','name':'volatile','after':60,'durable':false");
    assert_json(list_all(crash_and_reconnect(tqd), "'all':true"),
                "[{'name':'moved','due_us':%" PRId64 "}]", YEAR_2100_US);
}

TEST(an_unacknowledged_delivery_returns_with_its_identity_and_a_new_receipt) {
    Tqd *tqd = tqd_start();
    Client *client = subscriber(tqd, "'queue':'q'");
    schedule(client, "'queue':'q','after':0,'data':'work'");
    Json *first = client_event(client);
    client = crash_and_reconnect(tqd);
    client_ok(client, "{'op':'subscribe','queue':'q'}");
    Json *second =
        assert_json(client_event(client), "{'id':%" PRId64 ",'due_us':%" PRId64 ",'data':'work'}",
                    field_int(first, "id"), field_int(first, "due_us"));
    ck_assert_int_ne(field_int(second, "receipt"), field_int(first, "receipt"));
}

TEST(timers_that_expire_during_downtime_are_delivered_or_skipped) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    schedule(client, "'queue':'late','after':'100ms','max_late':'10ms'");
    schedule(client, "'queue':'once','after':'100ms','data':1");
    int64_t first =
        field_int(client_ok(client, "{'op':'schedule','queue':'every','every':'50ms'}"), "due_us");
    tqd_kill(tqd);
    await_wall_time(first + 200 * MS);
    client = subscriber(tqd_resume(tqd), "'queue':'late'");
    client_ok(client, "{'op':'subscribe','queue':'once'}");
    assert_json(client_event(client), "{'queue':'once','data':1}");
    client_ok(client, "{'op':'subscribe','queue':'every'}");
    Json *event = client_event(client);
    ck_assert_int_ge(field_int(event, "missed"), 4);
    ck_assert_int_eq(field_int(event, "due_us"), first + field_int(event, "missed") * 50 * MS);
    ack(client, event);
    assert_json(client_event(client), "{'queue':'every'}");
}

TEST(a_repeating_timer_goes_on_after_a_crash_between_two_expiries) {
    Tqd *tqd = tqd_start();
    Client *client = subscriber(tqd, "'queue':'q'");
    schedule(client, "'queue':'q','every':'30ms','count':2");
    Json *first = client_event(client);
    client_ok(client, "{'op':'unsubscribe','queue':'q'}");
    ack(client, first);
    client = crash_and_reconnect(tqd);
    client_ok(client, "{'op':'subscribe','queue':'q'}");
    ck_assert_int_gt(field_int(assert_json(client_event(client), "{'last':true}"), "due_us"),
                     field_int(first, "due_us"));
}

TEST(a_crash_loop_leaves_one_timer_of_a_name_and_reuses_no_id) {
    Tqd *tqd = tqd_start();
    int64_t ids[12], due = 0;
    for (int i = 0; i < LENGTH_OF(ids); i += 2) {
        Client *client = crash_and_reconnect(tqd);
        ids[i] =
            schedule(client, "'queue':'q','name':'a','cron':'0 0 29 2 *','jitter':'22h','tz':'%s'",
                     i % 4 ? "UTC" : "Etc/GMT");
        Json *entries = assert_json(list_all(client, "'queue':'q'"), "[{'name':'a'}]");
        ck_assert(i == 0 || field_int(entries, "0.due_us") == due);
        due = field_int(entries, "0.due_us");
        ids[i + 1] = schedule(client, "'queue':'q','after':60,'durable':false");
    }
    for (int i = 0; i < LENGTH_OF(ids); i++)
        for (int j = 0; j < i; j++)
            ck_assert_int_ne(ids[i], ids[j]);
}

/* A stopped store child is a disk that takes for ever. A new daemon reserves ids on disk, so a
 * first timer is made and cancelled to see that done. */
static void stall_disk(const Tqd *tqd) {
    Client *client = client_connect(tqd);
    schedule(client, "'queue':'first','after':60");
    client_ok(client, "{'op':'cancel','queue':'first','all':true}");
    kill(tqd_store_pid(tqd), SIGSTOP);
    AWAIT(strstr(file_read(text_format("/proc/%d/status", tqd_store_pid(tqd))), "stopped"));
}

TEST(only_what_reports_on_a_durable_timer_waits_for_the_disk) {
    Tqd *tqd = tqd_start();
    Client *writer = client_connect(tqd), *worker = subscriber(tqd, "'queue':'q'"),
           *other = client_connect(tqd);
    stall_disk(tqd);
    client_send(writer,
                "{'op':'schedule','queue':'q','after':0,'name':'durable'}\n{'op':'ping','tag':2}");
    AWAIT(stat_of(other, "timers") == 1);
    assert_quiet(other, 20);
    schedule(other, "'queue':'q','after':0,'durable':false,'name':'volatile'");
    ack(worker, assert_json(client_event(worker), "{'name':'volatile'}"));
    assert_quiet(worker, 20);
    ck_assert_ptr_null(client_poll_line(writer, 0));
    kill(tqd_store_pid(tqd), SIGCONT);
    ck_assert_ptr_nonnull(field_at(client_reply(writer), "id"));
    assert_json(client_reply(writer), "{'tag':2}");
    assert_json(client_event(worker), "{'name':'durable'}");
}

TEST(a_connection_timer_fires_while_a_later_reply_waits_for_the_disk) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    stall_disk(tqd);
    client_send(client, "{'op':'schedule','after':'20ms','name':'before'}\n{'op':'schedule','queue'"
                        ":'q','after':60}\n"
                        "{'op':'schedule','after':'30ms','name':'behind'}");
    assert_json(client_reply(client), "{'ok':true}");
    assert_json(client_event(client), "{'name':'before'}");
    ck_assert_ptr_null(client_poll_line(client, 50));
    kill(tqd_store_pid(tqd), SIGCONT);
    for (int i = 0; i < 2; i++)
        assert_json(parse_json(client_line(client)), "{'ok':true}");
    assert_json(client_event(client), "{'name':'behind'}");
}

TEST(replies_that_depend_on_anothers_unwritten_change_wait_too) {
    const char *requests[][2] = {
        {"'op':'schedule','name':'new','after':60,'if_exists':'keep'", "{'kept':true}"},
        {"'op':'schedule','name':'new','after':60,'if_exists':'keep','durable':false",
         "{'kept':true}"},
        {"'op':'cancel','name':'old'", "{'cancelled':0}"},
        {"'op':'cancel','prefix':'old'", "{'cancelled':0}"},
        {"'op':'reschedule','name':'old','after':1", "{'rescheduled':0}"},
        {"'op':'list'", "{'timers':[{'name':'new'}]}"},
    };
    Tqd *tqd = tqd_start();
    Client *writer = client_connect(tqd), *observer = client_connect(tqd),
           *askers[LENGTH_OF(requests)];
    schedule(writer, "'queue':'q','name':'old','after':60");
    stall_disk(tqd);
    client_send(writer, "{'op':'cancel','queue':'q','name':'old'}\n{'op':'schedule','queue':'q','"
                        "name':'new','after':60}");
    AWAIT(stat_of(observer, "scheduled") == 3);
    for (int i = 0; i < LENGTH_OF(requests); i++)
        client_send(askers[i] = client_connect(tqd), "{'queue':'q',%s}",
                    with_quotes(requests[i][0]));
    assert_quiet(observer, 100);
    for (int i = 0; i < LENGTH_OF(requests); i++)
        ck_assert_msg(!client_poll_line(askers[i], 0), "%s did not wait", requests[i][0]);
    kill(tqd_store_pid(tqd), SIGCONT);
    for (int i = 0; i < LENGTH_OF(requests); i++)
        assert_json(client_reply(askers[i]), "%s", with_quotes(requests[i][1]));
}

TEST(unwritten_changes_count_against_the_quota) {
    Tqd *tqd = tqd_start(.args = STRINGS("--user-memory", "4M"));
    Client *writer = client_connect(tqd);
    stall_disk(tqd);
    const char *line = text_format(
        "{'op':'schedule','queue':'q','name':'a','after':60,'data':'%s'}", text_repeat("x", 10000));
    flood(writer, line, 64 * MIB);
    Client *observer = client_connect(tqd);
    ck_assert_int_lt(stat_of(observer, "memory.used"), 6 * MIB);
    ck_assert_int_lt(stat_of(observer, "scheduled"), 1000);
    kill(tqd_store_pid(tqd), SIGCONT);
    client_close(writer);
    AWAIT(stat_of(observer, "memory.used") < MIB);
}
