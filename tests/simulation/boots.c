/* Machines that boot with a wrong clock, and other starts. */
#include "simulation/story.h"

#define YEAR (365 * DAY)

/* The clock shows the true time plus `error` from the boot on. */
static void reboot(Story *story, Micros downtime, Micros error) {
    story->machine.time.wall += error;
    machine_crash(&story->machine, downtime, true);
    story_return(story);
}

static void correct(Story *story, Micros error) {
    story->machine.time.wall -= error;
    machine_settle(&story->machine);
}

static void expect_next_event_at(Story *story, Micros time) {
    story_expect_event_in(story, time - story->machine.time.wall);
    ck_assert_int_eq(story_latest(story)->due, time);
    ck_assert_int_eq(story_latest(story)->missed, 0);
}

/* With 30 minutes of downtime, the third is a machine that resumes from its last saved time. */
static const Micros errors[] = {-8 * HOUR, -57 * YEAR, -30 * MINUTE, -MINUTE, HOUR};

TEST_EACH(after_is_due_at_the_time_that_it_stood_for_once_the_clock_is_right, errors) {
    Story *story = story_begin_with("'after':'2h','queue':'q'");
    reboot(story, 30 * MINUTE, errors[_i]);
    machine_run_for(&story->machine, MINUTE);
    correct(story, errors[_i]);
    expect_next_event_at(story, START_OF_TIME + 2 * HOUR);
}

TEST_EACH(a_crash_or_a_second_boot_before_the_correction_changes_nothing, errors) {
    Story *story = story_begin_with("'every':'2h','queue':'q'");
    reboot(story, 30 * MINUTE, errors[_i]);
    machine_crash(&story->machine, SECOND, false);
    machine_settle(&story->machine);
    reboot(story, MINUTE, 0);
    correct(story, errors[_i]);
    expect_next_event_at(story, START_OF_TIME + 2 * HOUR);
    expect_next_event_at(story, START_OF_TIME + 4 * HOUR);
}

TEST_EACH(a_delay_set_under_the_wrong_clock_ignores_the_correction, errors) {
    Story *story = story_begin_with("'after':'9h','queue':'q','name':'old'");
    reboot(story, 30 * MINUTE, errors[_i]);
    story_ask(story, "{'op':'schedule','after':'10m','queue':'q'}");
    story_ask(story, "{'op':'reschedule','after':'20m','queue':'q','name':'old'}");
    correct(story, errors[_i]);
    story_expect_event_in(story, 10 * MINUTE);
    story_expect_event_in(story, 10 * MINUTE);
}

TEST(a_clock_that_stays_wrong_adds_only_the_downtime) {
    Story *story = story_begin_with("'after':'2h','queue':'q'");
    reboot(story, 30 * MINUTE, -57 * YEAR);
    story_expect_event_in(story, 2 * HOUR);
}

TEST(a_delay_set_under_the_wrong_clock_is_not_early_after_another_boot) {
    Story *story = story_begin_with("'at':'2030-01-01'");
    reboot(story, 0, -57 * YEAR);
    story_ask(story, "{'op':'schedule','after':'2h','queue':'q'}");
    reboot(story, 30 * MINUTE, 0);
    correct(story, -57 * YEAR);
    expect_next_event_at(story, START_OF_TIME + 2 * HOUR);
}

static const Micros setbacks[] = {200 * DAY, 57 * YEAR, 2 * HOUR};

TEST_EACH(a_calendar_does_not_fire_for_the_time_that_a_correction_passes_again, setbacks) {
    Story *story = story_begin_with("'cron':'0 3 1 * *','tz':'UTC','queue':'q'");
    story_ask(story, "{'op':'schedule','cron':'0 23 * * 0','tz':'UTC','queue':'q','count':1}");
    reboot(story, MINUTE, -setbacks[_i]);
    story_ask(story, "{'op':'schedule','cron':'30 23 * * 0','tz':'UTC','queue':'q','count':1}");
    machine_run_for(&story->machine, MINUTE);
    correct(story, -setbacks[_i]);
    expect_next_event_at(story, START_OF_TIME + 6 * DAY + 23 * HOUR);
    expect_next_event_at(story, START_OF_TIME + 6 * DAY + 23 * HOUR + 30 * MINUTE);
    expect_next_event_at(story, START_OF_TIME + 28 * DAY + 3 * HOUR);
}

TEST(an_occurrence_in_the_downtime_fires_once_the_clock_is_right) {
    Story *story = story_begin_with("'cron':'0 3 * * *','tz':'UTC','queue':'q'");
    reboot(story, 5 * HOUR, -200 * DAY);
    machine_run_for(&story->machine, MINUTE);
    correct(story, -200 * DAY);
    ck_assert_int_eq(story->count, 1);
    ck_assert_int_eq(story_latest(story)->due, START_OF_TIME + 3 * HOUR);
    ck_assert_int_eq(story_latest(story)->missed, 0);
}

TEST(a_time_namespace_makes_no_timer_early) {
    Story *story = story_begin_with("'after':'2h','queue':'q'");
    story->machine.boot.shift = DAY;
    story->machine.time.boot += DAY;
    machine_crash(&story->machine, MINUTE, false);
    story_return(story);
    expect_next_event_at(story, START_OF_TIME + 2 * HOUR);
}

TEST(the_last_expiry_of_a_count_keeps_its_deadline_through_a_crash) {
    Story *story = story_begin_with("'every':1,'count':1,'queue':'q'");
    story->acknowledges = false;
    story_expect_event_in(story, SECOND);
    machine_crash(&story->machine, 1200 * MILLISECOND, false);
    story_return(story);
    story_expect_event_in(story, SECOND);
    ck_assert(story->heard[0].last && story->heard[1].last);
    ck_assert_int_eq(story->heard[1].due, story->heard[0].due);
}

TEST(a_reclaimed_run_keeps_its_start) {
    Story *story = story_begin();
    story->acknowledges = false;
    story_ask(story, "{'op':'schedule','queue':'q','after':0}");
    int64_t id = story_answer(story, "id");
    machine_run_for(&story->machine, MINUTE);
    story_return(story);
    machine_run_for(&story->machine, MINUTE);
    machine_crash(&story->machine, MINUTE, false);
    story_return(story);
    story_ask(story, "{'op':'reclaim','queue':'q','id':%lld,'due_us':%lld}", (long long)id,
              (long long)START_OF_TIME);
    story_ask(story, "{'op':'list','queue':'q'}");
    json_object *entry =
        json_object_array_get_idx(json_object_object_get(story->reply, "timers"), 0);
    ck_assert_int_eq(json_object_get_int64(json_object_object_get(entry, "started_us")),
                     START_OF_TIME + MINUTE);
}

static size_t remembered_runs(Story *story, const char *fields) {
    story_ask(story, "{'op':'history','queue':'q'%s}", fields);
    return json_object_array_length(json_object_object_get(story->reply, "runs"));
}

TEST(runs_leave_after_thirty_days_but_for_a_repeating_timers_latest) {
    Story *story = story_begin_with("'after':1,'queue':'q'");
    story_ask(story, "{'op':'schedule','after':1,'every':'365d','name':'y','queue':'q'}");
    machine_run_for(&story->machine, 30 * DAY);
    ck_assert_uint_eq(remembered_runs(story, ""), 2);
    machine_run_for(&story->machine, SECOND);
    ck_assert_uint_eq(remembered_runs(story, ""), 0);
    reboot(story, DAY, 0);
    ck_assert_uint_eq(remembered_runs(story, ""), 0);
    ck_assert_uint_eq(remembered_runs(story, ",'name':'y'"), 1);
}

TEST(a_queue_that_may_not_offer_asks_for_no_needless_wake_up) {
    Story *story = story_begin();
    story_ask(story, "{'op':'configure','queue':'q','rate':2,'per':'1h','history':0}");
    story_return(story);
    story_ask(story, "{'op':'schedule','queue':'q','payloads':[1,2,3,4,5],'after':0}");
    machine_run_for(&story->machine, SECOND);
    Engine *engine = story->machine.engine;
    ck_assert_int_eq(story->count, 2);
    ck_assert_int_eq(engine_next_wake(engine, ELAPSED).at - engine_now(engine)->on[ELAPSED],
                     HOUR - SECOND + 1);
    story_ask(story, "{'op':'configure','queue':'q','paused':true}");
    machine_run_for(&story->machine, HOUR);
    ck_assert_int_eq(engine_next_wake(engine, ELAPSED).at, NEVER);
    ck_assert_int_eq(story->count, 2);
}
