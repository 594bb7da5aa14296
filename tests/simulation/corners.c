/* Unusual orders of events, each of which needs its own care. */
#include "simulation/story.h"

static const Storage stuck = {.trouble = NULL, .failing = true};

TEST(a_huge_count_of_missed_expiries_still_loads) {
    Story *story = story_begin();
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','every':'100us','max_late':'1us'}");
    for (int i = 0; i < 600; i++) {
        machine_skip(&story->machine, 7);
        story_ask(story, "{'op':'reschedule','queue':'q','name':'n','at':'0001-01-01T00:00:00Z'}");
    }
    machine_crash(&story->machine, 0, false);
    story_return(story);
    machine_run_for(&story->machine, SECOND + 100);
    ck_assert_int_eq(story->heard[0].missed, (INT64_C(1) << 53) - 1);
}

TEST(a_volatile_timer_fires_beside_a_durable_one_that_was_kept) {
    Story *story = story_begin();
    story_return(story);
    story_ask(story, "{'op':'schedule','queue':'q','name':'a','after':'1h'}");
    story_ask(story, "{'op':'schedule','queue':'q','names':['a','b'],'after':0,'if_exists':'keep','"
                     "durable':false}");
    ck_assert_int_eq(story->count, 1);
}

TEST(a_connection_that_waits_for_the_disk_still_gets_all_its_events) {
    Story *story = story_begin();
    for (int i = 0; i < 200; i++)
        story_ask(story, "{'op':'schedule','after':1,'data':'%s'}", text_repeat("x", 2000));
    machine_set_storage(&story->machine, stuck);
    for (int i = 0; i < 5; i++)
        story_ask(story, "{'op':'schedule','queue':'q','after':'1h','data':'%s'}",
                  text_repeat("x", 200000));
    ck_assert(story->peer->session->is_paused);
    machine_run_for(&story->machine, SECOND);
    ck_assert_int_eq(story->count, 200);
}

TEST(a_stuck_disk_holds_back_changes_to_timers_that_another_pays_for) {
    Story *story = story_begin();
    story_ask(story, "{'op':'schedule','queue':'q','gid':100,'name':'n','after':'1h'}");
    machine_connect(&story->machine, story->peer = &story->machine.peers[1], 1001);
    machine_set_storage(&story->machine, stuck);
    for (int i = 0; i < 60; i++)
        story_ask(story, "{'op':'reschedule','queue':'q','gid':100,'names':[%s'n'],'after':'1h'}",
                  text_repeat("'n',", 1000));
    ck_assert_uint_lt(client_budget(story->machine.peers[0].session->client)->used, 300000);
}

TEST(a_batch_with_options_fits_the_room_of_a_small_disk) {
    Story *story = story_begin();
    machine_settle(&story->machine);
    engine_set_storage(story->machine.engine, (Storage){.room = 1 << 20});
    story_ask(story, "{'op':'schedule','queue':'q','names':[%s'n'],'every':60}",
              text_repeat("'n',", 1023));
    ck_assert_uint_eq(json_object_array_length(json_object_object_get(story->reply, "ids")), 1024);
}

TEST(rescheduling_loses_no_count_of_the_expiries_that_have_passed) {
    Story *story = story_begin();
    story->acknowledges = false;
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','every':1}");
    machine_run_for(&story->machine, 10 * SECOND);
    story_ask(story, "{'op':'reschedule','queue':'q','name':'n','after':10}");
    story_return(story);
    ck_assert_int_eq(story_latest(story)->due, START_OF_TIME + 10 * SECOND);
    ck_assert_int_eq(story_latest(story)->missed, 9);
    machine_run_for(&story->machine, 12 * SECOND);
    story_ask(story, "{'op':'reschedule','queue':'q','name':'n','after':10}");
    story_ask(story, "{'op':'ack','receipt':%lld}", (long long)story_latest(story)->receipt);
    machine_run_for(&story->machine, 10 * SECOND);
    ck_assert_int_eq(story_latest(story)->due, START_OF_TIME + 32 * SECOND);
    ck_assert_int_eq(story_latest(story)->missed, 3);
}

static const char *const ops_that_catch_up[] = {"schedule", "reschedule"};

TEST_EACH(a_batch_over_overdue_calendars_takes_many_turns, ops_that_catch_up) {
    Story *story = story_begin();
    const char *names = "'0'";
    for (int i = 1; i < 50; i++)
        names = text_format("%s,'%d'", names, i);
    story_ask(story, "{'op':'schedule','queue':'q','names':[%s],'cron':'@daily','tz':'UTC'}",
              names);
    machine_run_for(&story->machine, DAY);
    machine_skip(&story->machine, 1000 * DAY);
    machine_send(story->peer, "{'op':'%s','queue':'q','names':[%s],'after':60}",
                 ops_that_catch_up[_i], names);
    int turns = 0;
    while (machine_take_turn(&story->machine))
        turns++;
    ck_assert_int_ge(turns, 50);
}

TEST(a_failed_timer_with_a_future_is_not_restored) {
    Story *story = story_begin();
    story->expects_refusals = true;
    story_ask(
        story,
        "{'op':'restore','queue':'q','state':'failed','due_us':1,'every_us':100,'next_us':2}");
    ck_assert_int_eq(story_answer(story, "ok"), 0);
}

TEST(a_long_line_takes_many_turns_and_survives_a_restart_between_them) {
    Story *story = story_begin();
    machine_settle(&story->machine);
    const char *names = text_repeat(text_format("'%s\\u00e9',", text_repeat("n", 200)), 1000);
    machine_send(story->peer, "{'op':'schedule','after':1,'data':[%s0],'names':[%s'last']}",
                 text_repeat("[1,{}],", 30000), names);
    while (!story->peer->session->progress.long_request)
        machine_take_turn(&story->machine);
    for (int turn = 0; turn < 8; turn++)
        machine_take_turn(&story->machine);
    ck_assert_ptr_null(story->reply);
    ck_assert(machine_restart(&story->machine));
    machine_run_for(&story->machine, SECOND);
    ck_assert_int_eq(story->count, 2);
}

TEST(a_suspended_calendar_that_has_run_out_is_not_restored) {
    Story *story = story_begin();
    story->expects_refusals = true;
    story_ask(story, "{'op':'restore','queue':'q','cron':'0 0 0 1 1 * 2020','due_us':%lld}",
              (long long)SUSPENDED);
    ck_assert_int_eq(story_answer(story, "ok"), 0);
}

TEST(a_name_that_stands_twice_in_a_batch_pays_for_the_expiry_that_stays) {
    Story *story = story_begin();
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','after':60,'durable':false}");
    engine_limit_memory(story->machine.engine, engine_memory(story->machine.engine)->used + 100000);
    story->expects_refusals = true;
    story_ask(story,
              "{'op':'schedule','queue':'q','durable':false,'names':['n','n'],'after':[0,60],"
              "'payloads':['%s',null]}",
              text_repeat("x", 250000));
    ck_assert_int_eq(story_answer(story, "ok"), 0);
}

TEST(a_rate_does_not_strand_what_was_held_for_reclaiming) {
    Story *story = story_begin();
    story_ask(story, "{'op':'configure','queue':'q','rate':1,'per':0.1}");
    story_ask(story, "{'op':'schedule','queue':'q','after':0}");
    machine_crash(&story->machine, 0, false);
    story_return(story);
    story_ask(story, "{'op':'schedule','queue':'q','payloads':[1,2],'after':0}");
    machine_run_for(&story->machine, 2 * SECOND);
    ck_assert_int_eq(story->count, 3);
}

TEST(an_extra_run_that_fails_is_no_missed_expiry) {
    Story *story = story_begin_with("'every':60,'name':'n','queue':'q','max_attempts':1");
    story->acknowledges = false;
    story_ask(story, "{'op':'trigger','queue':'q','name':'n'}");
    story_ask(story, "{'op':'retry','receipt':%lld}", (long long)story_latest(story)->receipt);
    story_expect_event_in(story, MINUTE);
    ck_assert_int_eq(story_latest(story)->missed, 0);
}

TEST(a_durable_expiry_does_not_merge_into_one_that_a_crash_loses) {
    Story *story = story_begin();
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','after':0}");
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','after':0,'durable':false}");
    machine_crash(&story->machine, 0, false);
    story_return(story);
    story_expect_event_in(story, SECOND);
}

TEST(an_expiry_that_may_be_late_is_not_skipped_with_the_one_that_absorbs_it) {
    Story *story = story_begin();
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','after':0}");
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','after':0,'max_late':1}");
    machine_run_for(&story->machine, MINUTE);
    story_return(story);
    ck_assert_int_eq(story->count, 1);
    ck_assert_int_eq(story_latest(story)->missed, 1);
}

TEST(scheduling_a_name_drops_its_failed_timer_even_without_a_holder) {
    Story *story = story_begin_with("'after':60,'name':'n','queue':'q'");
    story->acknowledges = false;
    machine_run_for(&story->machine, MINUTE);
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','after':60}");
    story_ask(story, "{'op':'cancel','queue':'q','id':%lld}", (long long)story_answer(story, "id"));
    story_ask(story, "{'op':'fail','receipt':%lld}", (long long)story_latest(story)->receipt);
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','after':60}");
    story_ask(story, "{'op':'stats'}");
    ck_assert_int_eq(story_answer(story, "timers"), 1);
}

static const bool is_cancelled_between[] = {false, true};

TEST_EACH(after_a_start_a_timer_has_the_last_run_of_its_own_line_only, is_cancelled_between) {
    Story *story = story_begin_with("'every':60,'name':'n','queue':'q'");
    machine_run_for(&story->machine, MINUTE);
    if (is_cancelled_between[_i])
        story_ask(story, "{'op':'cancel','queue':'q','name':'n'}");
    story_ask(story, "{'op':'schedule','queue':'q','name':'n','every':90}");
    machine_crash(&story->machine, 0, false);
    story_return(story);
    story_ask(story, "{'op':'list','queue':'q'}");
    ck_assert_int_eq(!strstr(json_object_to_json_string(story->reply), "last_outcome"),
                     is_cancelled_between[_i]);
}
