/* Long stretches of time, steps of the wall clock, suspends and reboots. */
#include "simulation/story.h"

#define YEAR (365 * DAY)
#define RECLAIM_TIME SECOND

static void set_clock(Story *story, Micros wall) {
    story->machine.time.wall = wall;
    machine_settle(&story->machine);
}

static void step_clock(Story *story, Micros step) {
    set_clock(story, story->machine.time.wall + step);
}

static void crash(Story *story, Micros downtime, bool reboots) {
    machine_crash(&story->machine, downtime, reboots);
    story_return(story);
}

static const char *const scopes[] = {"", ",'queue':'q'"};

TEST_EACH(a_period_does_not_drift_in_an_hour_of_late_wake_ups, scopes) {
    Story *story = story_begin_with(text_format("'every':1%s", scopes[_i]));
    machine_skip(&story->machine, 3);
    for (int n = 1; n <= 3600; n++) {
        machine_skip(&story->machine, SECOND + 100);
        machine_settle(&story->machine);
        REQUIRE(story->count == n && story_latest(story)->due == START_OF_TIME + n * SECOND,
                "expiry %d is off", n);
    }
}

static const Micros steps[] = {-HOUR, HOUR, -30 * YEAR, 30 * YEAR};

TEST_EACH(after_and_every_ignore_a_step, steps) {
    Story *story = story_begin_with("'every':10");
    story_ask(story, "{'op':'schedule','after':25,'queue':'q'}");
    story_expect_event_in(story, 10 * SECOND);
    step_clock(story, steps[_i]);
    story_expect_event_in(story, 10 * SECOND);
    story_expect_event_in(story, 5 * SECOND);
    ck_assert_int_eq(story_latest(story)->due, story_latest(story)->wall);
}

TEST(at_follows_steps_both_ways) {
    Story *story = story_begin_with("'at':'2027-01-04T01:00:00Z'");
    story_ask(story, "{'op':'schedule','at':'2027-01-04T05:00:00Z'}");
    step_clock(story, -HOUR);
    story_expect_event_in(story, 2 * HOUR);
    step_clock(story, 10 * HOUR);
    ck_assert_int_eq(story->count, 2);
    ck_assert_int_eq(story_latest(story)->due, START_OF_TIME + 5 * HOUR);
}

TEST(far_timers_are_stored_and_silent_until_due) {
    Story *story = story_begin_with("'after':'30 days','queue':'q'");
    story_ask(story, "{'op':'schedule','at':'2040-01-01T00:00:00Z','queue':'q'}");
    crash(story, DAY, true);
    story_expect_event_in(story, 29 * DAY);
    story_expect_event_in(story, INT64_C(2208988800) * SECOND - story->machine.time.wall);
}

TEST(after_keeps_its_deadline_through_a_step_while_the_daemon_is_down) {
    Story *story = story_begin_with("'after':'1h','queue':'q'");
    story->machine.time.wall += DAY;
    crash(story, MINUTE, false);
    story_expect_event_in(story, 59 * MINUTE);
}

TEST(across_a_reboot_after_keeps_its_wall_clock_time_as_of_the_last_step) {
    Story *story = story_begin_with("'after':'1h','queue':'q'");
    step_clock(story, DAY);
    crash(story, 10 * MINUTE, true);
    story_expect_event_in(story, 50 * MINUTE);
}

TEST(a_boot_in_1970_does_not_put_after_off) {
    Story *story = story_begin_with("'after':'1h','queue':'q'");
    story->machine.time.wall = SECOND;
    crash(story, 0, true);
    set_clock(story, START_OF_TIME);
    story_expect_event_in(story, HOUR);
}

TEST(a_repeating_timer_killed_between_expiries_goes_on) {
    Story *story = story_begin_with("'every':60,'queue':'q'");
    story_expect_event_in(story, MINUTE);
    crash(story, SECOND, false);
    story_expect_event_in(story, 59 * SECOND);
}

TEST(a_day_of_downtime_is_one_event_and_then_the_calendar_goes_on) {
    Story *story = story_begin_with("'cron':'* * * * *','tz':'UTC','queue':'q'");
    crash(story, DAY, true);
    story_expect_event_in(story, RECLAIM_TIME);
    ck_assert_int_eq(story->count, 1);
    ck_assert_int_eq(story_latest(story)->due, START_OF_TIME + DAY);
    ck_assert_int_eq(story_latest(story)->missed, 1000);
    story_expect_event_in(story, 59 * SECOND);
    ck_assert_int_eq(story_latest(story)->missed, 0);
}

static const bool reschedules_at_each_start[] = {false, true};

TEST_EACH(a_daily_timer_with_long_jitter_fires_daily_through_hourly_restarts,
          reschedules_at_each_start) {
    const char *fields = "'cron':'@daily','tz':'UTC','jitter':'22h','name':'backup','queue':'q'";
    Story *story = story_begin_with(fields);
    for (int hour = 0; hour < 5 * 24; hour++) {
        machine_run_for(&story->machine, HOUR);
        crash(story, 0, hour % 2);
        if (reschedules_at_each_start[_i])
            story_ask(story, "{'op':'schedule',%s}", fields);
    }
    ck_assert_int_eq(story->count, 5);
    ck_assert_int_ne((story->heard[0].due - START_OF_TIME) % DAY, 0);
    for (int day = 1; day < story->count; day++)
        ck_assert_int_eq(story->heard[day].wall, story->heard[0].due + day * DAY);
}

TEST(editing_a_calendar_fires_nothing) {
    Story *story = story_begin_with("'cron':'0 12 * * *','tz':'UTC','name':'job','queue':'q'");
    machine_run_for(&story->machine, 11 * HOUR);
    story_ask(story, "{'op':'schedule','cron':'0 6 * * *','tz':'UTC','name':'job','queue':'q'}");
    story_expect_event_in(story, 19 * HOUR);
}

static const bool is_corrected_while_down[] = {false, true};

TEST_EACH(calendars_follow_the_correction_of_a_boot_in_2098, is_corrected_while_down) {
    Story *story = story_begin_with("'cron':'0 * * * *','tz':'UTC','queue':'q'");
    crash(story, 71 * YEAR, true);
    story_expect_event_in(story, RECLAIM_TIME);
    ck_assert_int_eq(story->count, 1);
    story->machine.time.wall = START_OF_TIME + 10 * MINUTE;
    if (is_corrected_while_down[_i])
        crash(story, 0, true);
    story_expect_event_in(story, 50 * MINUTE);
}

TEST_EACH(a_small_step_back_repeats_nothing_and_a_correction_starts_afresh, scopes) {
    Story *story = story_begin_with(text_format("'cron':'0 1 * * *','tz':'UTC'%s", scopes[_i]));
    story_expect_event_in(story, HOUR);
    step_clock(story, -3 * HOUR);
    story_expect_event_in(story, 27 * HOUR);
    machine_run_for(&story->machine, 2 * HOUR);
    step_clock(story, -4 * HOUR);
    story_expect_event_in(story, 2 * HOUR);
}

TEST(a_calendar_that_has_not_fired_follows_a_small_step_back) {
    Story *story = story_begin_with("'cron':'* * * * *','tz':'UTC'");
    step_clock(story, -HOUR);
    story_expect_event_in(story, MINUTE);
}

TEST(a_suspend_fires_on_resume_unless_max_late_has_passed) {
    Story *story = story_begin_with("'after':60,'queue':'q','max_late':'1h'");
    story_ask(story, "{'op':'schedule','after':30,'queue':'q','max_late':'5min'}");
    story_ask(story, "{'op':'schedule','every':'7min','queue':'q','max_late':60}");
    machine_skip(&story->machine, 30 * MINUTE);
    story_ask(story, "{'op':'ping'}");
    story_ask(story, "{'op':'stats'}");
    ck_assert_int_eq(story_answer(story, "skipped"), 2);
    ck_assert_int_eq(story->count, 1);
    ck_assert_int_eq(story_latest(story)->due, START_OF_TIME + MINUTE);
    story_expect_event_in(story, 5 * MINUTE);
    ck_assert_int_eq(story_latest(story)->missed, 4);
}

TEST(a_time_in_a_gap_fires_when_the_gap_ends) {
    Story *story = story_begin();
    Micros gap_end = INT64_C(1489302000) * SECOND; /* 2017-03-12T03:00:00-04:00 */
    set_clock(story, gap_end - 5 * HOUR);
    story_ask(story, "{'op':'schedule','cron':'0 2 * * *','tz':'America/New_York'}");
    story_expect_event_in(story, 5 * HOUR);
    story_expect_event_in(story, 23 * HOUR);
}

TEST(each_real_minute_fires_through_a_repeated_hour) {
    Story *story = story_begin();
    set_clock(story, INT64_C(1509858000) * SECOND); /* 2017-11-05T01:00:00-04:00 */
    story_ask(story, "{'op':'schedule','cron':'* * * * *','tz':'America/New_York'}");
    for (int minute = 0; minute < 150; minute++)
        story_expect_event_in(story, MINUTE);
}

TEST(retries_back_off_up_to_an_hour_and_then_fail) {
    Story *story = story_begin_with("'after':1,'queue':'q'");
    story->acknowledges = false;
    for (int attempt = 1; attempt <= 25; attempt++) {
        Micros wait = attempt <= 2 ? SECOND : SECOND << (attempt - 2);
        wait = wait < HOUR ? wait : HOUR;
        machine_run_for(&story->machine, wait - 1);
        ck_assert_int_eq(story->count, attempt - 1);
        machine_run_for(&story->machine, wait / 2 + 1);
        ck_assert_int_eq(story->count, attempt);
        ck_assert_int_eq(story_latest(story)->attempt, attempt);
        ck_assert_int_eq(story_latest(story)->due, START_OF_TIME + SECOND);
        story_ask(story, "{'op':'retry','receipt':%lld}", (long long)story_latest(story)->receipt);
        crash(story, 0, attempt % 2);
    }
    machine_run_for(&story->machine, YEAR);
    ck_assert_int_eq(story->count, 25);
    story_ask(story, "{'op':'cancel','queue':'q','state':'failed'}");
    ck_assert_int_eq(story_answer(story, "cancelled"), 1);
}
