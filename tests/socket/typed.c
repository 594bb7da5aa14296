/* What people type, as the daemon takes it. The forms themselves are tested in tests/calendar. */
#include <signal.h>
#include <unistd.h>

#include "socket/jobs.h"

TEST(a_likely_mistake_is_refused_in_every_request_that_takes_it) {
    const char *cases[][2] = {
        {"'op':'schedule','cron':'0 3 * * ? *'", "write \"0 3 * * *\""},
        {"'op':'schedule','queue':'q','names':['a'],'cron':'*/90 * * * *'", "\"every\""},
        {"'op':'preview','cron':'0 0 9 ? * 2-6'", "0 0 9 ? * MON-FRI"},
        {"'op':'schedule','cron':'TZ=Asia/Tokyo @daily','tz':'UTC'", "Asia/Tokyo"},
        {"'op':'schedule','cron':'0 0 0 1 1 ? 2020'", "cron"},
        {"'op':'schedule','at':30", "before 2001"},
        {"'op':'schedule','at':'1430'", "before 2001"},
        {"'op':'schedule','names':['a','b'],'at':[4102444800,30]", "before 2001"},
        {"'op':'schedule','every':1,'at':0,'until':30", "before 2001"},
        {"'op':'reschedule','name':'a','at':30", "before 2001"},
    };
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Json *reply = client_refused(client, "bad_request", "{%s}", with_quotes(cases[i][0]));
        assert_contains(field_text(reply, "message"), cases[i][1]);
    }
    assert_json(stats(client), "{'timers':0}");
}

TEST(a_zone_that_is_named_in_the_text_applies) {
    Tqd *tqd = tqd_start(.env = STRINGS("TZ=Europe/London"));
    Client *client = client_connect(tqd);
    const char *times[] = {
        "'at':'2100-01-01 09:00 Asia/Tokyo','tz':'Europe/Berlin'",
        "'at':'Fri Jan  1 09:00:00 JST 2100','tz':'Asia/Tokyo'",
        "'cron':'CRON_TZ=Asia/Tokyo 0 0 9 1 1 ? 2100'",
    };
    for (int i = 0; i < LENGTH_OF(times); i++)
        assert_json(in_queue(client, "schedule", "'name':'%d',%s", i, times[i]),
                    "{'due_us':%" PRId64 "}", YEAR_2100_US);
    assert_json(client_ok(client, "{'op':'preview',%s}", with_quotes(times[2])),
                "{'times_us':[%" PRId64 "]}", YEAR_2100_US);
    tqd_restart(tqd);
    client = client_connect(tqd);
    Json *entry = assert_json(entry_named(client, "2"), "{'tz':'Asia/Tokyo','due_us':%" PRId64 "}",
                              YEAR_2100_US);
    client_ok(client, "{'op':'restore',%s", json_text(entry) + 1);
}

TEST(a_line_that_is_now_refused_is_restored_and_fires_as_it_did) {
    Tqd *tqd = tqd_start();
    in_queue(client_connect(tqd), "restore",
             "'name':'a','cron':'0/2 * * * ? *','tz':'UTC','clock':'wall','due_us':%" PRId64,
             (wall_us() / (2 * SECOND) + 1) * 2 * SECOND);
    tqd_restart(tqd);
    Client *worker = subscriber(tqd, "'queue':'q'");
    Json *event = client_event(worker);
    ack(worker, event);
    int64_t step = field_int(entry_named(worker, "a"), "due_us") - field_int(event, "due_us");
    ck_assert(step > 0 && step < 60 * SECOND && step % (2 * SECOND) == 0);
}

static void install_zone(const char *folder, const char *name) {
    ck_assert_int_eq(symlink("/usr/share/zoneinfo/Asia/Tokyo", text_format("%s/%s", folder, name)),
                     0);
}

/* Starts a daemon with a timer in the zone "Old", and stops it, and then that zone's file goes. */
static Tqd *lose_a_zone(const char *folder, const char *cron) {
    install_zone(folder, "Old");
    install_zone(folder, "New");
    const char **env = suite_alloc(2 * sizeof *env);
    env[0] = text_format("TZDIR=%s", folder);
    Tqd *tqd = tqd_start(.env = env);
    in_queue(client_connect(tqd), "schedule", "'name':'a','cron':'%s','tz':'Old'", cron);
    tqd_stop(tqd);
    unlink(text_format("%s/Old", folder));
    return tqd;
}

TEST(a_timer_keeps_a_zone_that_has_become_a_link) {
    const char *folder = temp_dir(), *link = "L New Old\n";
    Tqd *tqd = lose_a_zone(folder, "0 0 9 1 1 ? 2099-2100");
    file_write(text_format("%s/tzdata.zi", folder), link, strlen(link));
    Client *worker = subscriber(tqd_resume(tqd), "'queue':'q'");
    in_queue(worker, "reschedule", "'name':'a','after':0");
    ack(worker, client_event(worker));
    assert_json(entry_named(worker, "a"), "{'tz':'Old','due_us':%" PRId64 "}",
                YEAR_2100_US - 365 * 24 * HOUR);
}

TEST(a_timer_whose_zone_is_gone_waits_until_it_is_back) {
    const char *folder = temp_dir();
    Tqd *tqd = lose_a_zone(folder, "0 0 9 1 1 ? 2100");
    Client *worker = subscriber(tqd_resume(tqd), "'queue':'q'");
    in_queue(worker, "reschedule", "'name':'a','after':0");
    ack(worker, client_event(worker));
    Json *entry = entry_named(worker, "a");
    ck_assert_int_gt(field_int(entry, "due_us"), YEAR_2100_US + 24 * HOUR);
    assert_contains(field_text(entry, "reason"), "zone");
    install_zone(folder, "Old");
    kill(tqd->process->pid, SIGHUP);
    AWAIT(field_int(entry_named(worker, "a"), "due_us") == YEAR_2100_US);
}
