/* cron, preview and zones, as a client meets them. */
#include "socket/helpers.h"

#include <signal.h>
#include <time.h>

typedef struct Preview {
    const char *cron, *zone, *from;
    const char *times; /* in UTC */
    const char *moved;
} Preview;

static const Preview previews[] = {
    {"5/15 * * * *", "UTC", "2030-01-01 00:20", "01-01 00:35:00,01-01 00:50:00,01-01 01:05:00",
     "[]"},
    {"*/20 0 0 * * ?", "UTC", "2030-01-01", "01-01 00:00:20,01-01 00:00:40,01-02 00:00:00", "[]"},
    {" 0  9 * JAN sat,7 ", "UTC", "2030-01-01", "01-05 09:00:00,01-06 09:00:00,01-12 09:00:00",
     "[]"},
    {"0 0 L * *", "UTC", "2032-01-01", "01-31 00:00:00,02-29 00:00:00,03-31 00:00:00", "[]"},
    {"0 0 * * 5L", "UTC", "2030-01-01", "01-25 00:00:00,02-22 00:00:00,03-29 00:00:00", "[]"},
    {"0 0 * * 5#2", "UTC", "2030-01-01", "01-11 00:00:00,02-08 00:00:00,03-08 00:00:00", "[]"},
    {"0 0 5 * fri", "UTC", "2030-01-01", "01-04 00:00:00,01-05 00:00:00,01-11 00:00:00", "[]"},
    {"0 0 */2 * fri", "UTC", "2030-01-01", "01-11 00:00:00,01-25 00:00:00,02-01 00:00:00", "[]"},
    {"@Weekly", "UTC", "2030-01-01", "01-06 00:00:00,01-13 00:00:00,01-20 00:00:00", "[]"},
    {"0 2 * * *", "America/New_York", "2017-03-11", "03-11 07:00:00,03-12 07:00:00,03-13 06:00:00",
     "[1]"},
    {"30 * * * *", "America/New_York", "2040-03-11 01:00",
     "03-11 06:30:00,03-11 07:30:00,03-11 08:30:00", "[]"},
    {"* * * * *", "America/New_York", "2030-11-03T05:58Z",
     "11-03 05:59:00,11-03 06:00:00,11-03 06:01:00", "[]"},
    {"30 1 * * *", "America/New_York", "2030-11-02", "11-02 05:30:00,11-03 05:30:00,11-04 06:30:00",
     "[]"},
    {"15 2 * * *", "Australia/Lord_Howe", "2030-10-05",
     "10-04 15:45:00,10-05 15:30:00,10-06 15:15:00", "[1]"},
    {"30 1 * * *", "UTC", "2030-03-30", "03-30 01:30:00,03-31 01:30:00,04-01 01:30:00", "[]"},
    {"30 1 * * *", NULL, "2030-03-30", "03-30 01:30:00,03-31 01:00:00,04-01 00:30:00", "[1]"},
};

static const char *utc_text(int64_t time_us) {
    char text[32];
    strftime(text, sizeof text, "%m-%d %T", gmtime(&(time_t){time_us / SECOND}));
    return text_format("%s", text);
}

TEST(preview_follows_the_calendar_rules) {
    Client *client = client_connect(tqd_start(.env = STRINGS("TZ=Europe/London")));
    for (int i = 0; i < LENGTH_OF(previews); i++) {
        const Preview *row = &previews[i];
        Json *reply =
            client_ok(client, "{'op':'preview','cron':'%s','tz':%s,'from':'%s','count':3}",
                      row->cron, row->zone ? quoted("'%s'", row->zone) : "null", row->from);
        const char *times = text_format("%s,%s,%s", utc_text(field_int(reply, "times_us.0")),
                                        utc_text(field_int(reply, "times_us.1")),
                                        utc_text(field_int(reply, "times_us.2")));
        ck_assert_str_eq(times, row->times);
        assert_json(reply, "{'moved':%s}", row->moved);
    }
}

TEST(preview_has_defaults_and_bounds) {
    Client *client = fresh_client();
    int64_t before = wall_us();
    Json *reply = client_ok(client, "{'op':'preview','cron':'@hourly'}");
    ck_assert_int_eq(field_length(reply, "times_us"), 5);
    ck_assert(field_int(reply, "times_us.0") > before &&
              field_int(reply, "times_us.0") <= wall_us() + HOUR);
    ck_assert_int_eq(
        field_length(client_ok(client, "{'op':'preview','cron':'@daily','count':1000}"),
                     "offsets_us"),
        1000);
    assert_json(client_call(client, "{'op':'preview','cron':'@daily','count':1001}"),
                "{'ok':false}");
    reply = client_ok(client, "{'op':'preview','cron':'@yearly','tz':'UTC','from':'2197-06-01'}");
    ck_assert_int_eq(field_length(reply, "times_us"), 2);
    ck_assert_int_eq(stat_of(client, "timers"), 0);
}

TEST(calendar_timers_fire_on_the_second_until_count_or_until) {
    Client *client = subscriber(tqd_start(), "'queue':'q'");
    int64_t first =
        field_int(client_ok(client, "{'op':'schedule','cron':'* * * * * *','count':2}"), "due_us");
    schedule(client, "'cron':'* * * * * *','queue':'q','jitter':'1ms','until':%" PRId64 ".5",
             first / SECOND + 1);
    for (int ended = 0; ended < 2;) {
        Json *event = client_event(client);
        int64_t due = field_int(event, "due_us");
        ck_assert_int_lt(due % SECOND, field_at(event, "queue") ? MS : 1);
        ck_assert_int_ge(wall_us(), due);
        ended += field_at(event, "last") != NULL;
        if (field_at(event, "queue"))
            ack(client, event);
    }
    ck_assert_int_eq(stat_of(client, "timers"), 0);
}

TEST(a_rescheduled_calendar_timer_moves_once) {
    Client *client = fresh_client();
    Json *reply = client_ok(client, "{'op':'schedule','cron':'0 0 29 2 *','tz':'UTC','name':'a'}");
    client_ok(client, "{'op':'reschedule','name':'a','after':'1ms'}");
    assert_json(client_event(client), "{'name':'a','missed':null}");
    assert_json(list_all(client, ""), "[{'clock':'wall','due_us':%" PRId64 "}]",
                field_int(reply, "due_us"));
}

TEST(replacing_a_schedule_fires_nothing) {
    Client *client = subscriber(tqd_start(), "'queue':'q'");
    schedule(client, "'queue':'q','name':'a','cron':'0 0 29 2 *'");
    schedule(client, "'queue':'q','name':'a','cron':'@yearly'");
    assert_quiet(client, 20);
}

TEST(a_day_of_missed_minutes_is_one_event_and_the_schedule_goes_on) {
    Client *client = subscriber(tqd_start(), "'queue':'q'");
    const int64_t minute = 60 * SECOND, this_minute = wall_us() / minute * minute;
    client_ok(
        client,
        "{'op':'restore','queue':'q','cron':'* * * * *','tz':'UTC','clock':'wall','due_us':%" PRId64
        "}",
        this_minute - 24 * HOUR);
    Json *event = assert_json(client_event(client), "{'missed':1000}");
    ck_assert_int_ge(field_int(event, "due_us"), this_minute);
    assert_json(list_all(client, "'queue':'q'"), "[{'next_us':%" PRId64 "}]",
                field_int(event, "due_us") + minute);
}

static void install_zone(const char *folder, const char *rules) {
    Process *copy =
        process_run(.argv = STRINGS("install", "-D", text_format("/usr/share/zoneinfo/%s", rules),
                                    text_format("%s/Test/Town", folder)));
    ck_assert_int_eq(copy->status, 0);
}

static int64_t due_of(Client *client, const char *name) {
    return field_int(list_all(client, text_format("'all':true,'name':'%s'", name)), "0.due_us");
}

TEST(a_reload_or_a_start_applies_new_zone_rules) {
    const char *folder = temp_dir();
    install_zone(folder, "Etc/UTC");
    Tqd *tqd = tqd_start(.env = STRINGS(text_format("TZDIR=%s", folder), "TZ=Test/Town"));
    Client *client = client_connect(tqd);
    client_refused(client, "bad_request", "{'op':'preview','cron':'@daily','tz':'Asia/Tokyo'}");
    schedule(client, "'name':'named','cron':'0 0 29 2 *','tz':'Test/Town','queue':'q'");
    schedule(client, "'name':'host','cron':'0 0 29 2 *'");
    schedule(client, "'name':'fixed','at':'2100-01-01'");
    int64_t due = due_of(client, "named");
    install_zone(folder, "Etc/GMT+5");
    kill(tqd->process->pid, SIGHUP);
    AWAIT(due_of(client, "named") == due + 5 * HOUR && due_of(client, "host") == due + 5 * HOUR);
    ck_assert_int_eq(due_of(client, "fixed"), YEAR_2100_US);
    assert_quiet(client, 0);
    tqd_stop(tqd);
    install_zone(folder, "Etc/GMT+7");
    client = client_connect(tqd_resume(tqd));
    AWAIT(due_of(client, "named") == due + 7 * HOUR);
}

TEST(a_reload_does_not_undo_a_reschedule) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    schedule(client, "'name':'a','cron':'@yearly','queue':'q'");
    client_ok(client, "{'op':'reschedule','name':'a','queue':'q','at':4102444801}");
    kill(tqd->process->pid, SIGHUP);
    assert_quiet(client, 50);
    ck_assert_int_eq(due_of(client, "a"), YEAR_2100_US + SECOND);
    tqd_restart(tqd);
    client = client_connect(tqd);
    assert_quiet(client, 50);
    ck_assert_int_eq(due_of(client, "a"), YEAR_2100_US + SECOND);
}

TEST(a_stored_timer_outlives_its_zone) {
    const char *folder = temp_dir();
    install_zone(folder, "Etc/GMT+5");
    Tqd *tqd = tqd_start(.env = STRINGS(text_format("TZDIR=%s", folder)));
    Json *reply = client_ok(client_connect(tqd),
                            "{'op':'schedule','cron':'0 0 29 2 *','tz':'Test/Town','queue':'q'}");
    tqd->options.env = NULL;
    tqd_restart(tqd);
    Client *client = client_connect(tqd);
    assert_quiet(client, 20);
    assert_json(list_all(client, "'queue':'q'"), "[{'tz':'Test/Town','due_us':%" PRId64 "}]",
                field_int(reply, "due_us"));
}

TEST(a_calendar_whose_zone_is_gone_waits_until_a_reload_finds_it) {
    const char *folder = temp_dir(), *later = temp_dir();
    install_zone(folder, "Etc/GMT+5");
    Tqd *tqd = tqd_start(.env = STRINGS(text_format("TZDIR=%s", folder)));
    int64_t id = schedule(client_connect(tqd), "'cron':'* * * * * *','tz':'Test/Town','queue':'q'");
    tqd->options.env = STRINGS(text_format("TZDIR=%s", later));
    tqd_restart(tqd);
    Client *worker = subscriber(tqd, "'queue':'q'");
    ack(worker, client_event(worker));
    Json *entry = assert_json(entry_of(worker, "q", id), "{'state':'pending'}");
    ck_assert_int_gt(field_int(entry, "due_us"), YEAR_2100_US);
    ck_assert_ptr_nonnull(strstr(json_text(entry), "time zone"));
    install_zone(later, "Etc/GMT+5");
    kill(tqd->process->pid, SIGHUP);
    assert_json(client_event(worker), "{'id':%" PRId64 "}", id);
}
