/* Many timers at once: the work comes in slices, and a batch is taken whole or not at all. */
#include "base/json_write.h"
#include "simulation/scarcity.h"
#include "simulation/story.h"

enum {
    CROWD = 50000,
    BATCH = 1000
};

static void schedule_batch(Story *story, int first, int count, const char *fields) {
    Buffer names = {0};
    for (int i = first; i < first + count; i++) {
        buffer_append(&names, i > first ? SPAN(",'") : SPAN("'"));
        json_write_integer(&names, i);
        buffer_append(&names, SPAN("'"));
    }
    story_ask(story, "{'op':'schedule','names':[%.*s],%s}", (int)buffer_length(&names),
              names.memory, fields);
    buffer_free(&names);
}

static void fall_due(Story *story) {
    machine_skip(&story->machine, HOUR);
}

static void correct_the_clock(Story *story) {
    story->machine.time.wall -= DAY;
}

static void disconnect(Story *story) {
    machine_hang_up(story->peer, true);
}

static void cancel_all(Story *story) {
    machine_send(story->peer, "{'op':'cancel','queue':'q','all':true}");
}

static void search(Story *story) {
    machine_send(story->peer, "{'op':'list','prefix':'none'}");
}

static const struct {
    const char *fields;
    void (*begin)(Story *story);
} long_jobs[] = {
    {"'after':'1h'", fall_due},
    {"'after':'1h','jitter':1,'queue':'q'", fall_due},
    {"'cron':'@hourly','tz':'UTC'", fall_due},
    {"'cron':'@hourly','tz':'UTC','queue':'q'", correct_the_clock},
    {"'after':'1h'", disconnect},
    {"'after':'1h','queue':'q'", cancel_all},
    {"'after':'1h'", search},
};

TEST_EACH(another_user_is_served_within_two_turns_of_a_long_job, long_jobs) {
    Story *story = story_begin();
    Machine *machine = &story->machine;
    Peer *quiet = &machine->peers[1];
    machine_connect(machine, quiet, 1001);
    for (int i = 0; i < CROWD; i += BATCH)
        schedule_batch(story, i, BATCH, long_jobs[_i].fields);
    long_jobs[_i].begin(story);
    machine_skip(machine, long_jobs[_i].begin == fall_due ? SECOND : 0);
    int slices = 0;
    for (; machine_take_turn(machine); slices++) {
        machine_send(quiet, "{'op':'ping'}");
        machine_take_turn(machine);
        if (buffer_length(&quiet->unsent))
            machine_take_turn(machine);
        REQUIRE(buffer_length(&quiet->unsent) == 0, "the quiet client had to wait");
    }
    ck_assert_int_gt(slices, CROWD / 4000);
}

TEST(a_reader_that_stalls_loses_nothing_and_holds_little) {
    Story *story = story_begin();
    for (int i = 0; i < CROWD; i += BATCH)
        schedule_batch(story, i, BATCH, "'after':1");
    machine_let_read(story->peer, 0);
    machine_run_for(&story->machine, HOUR);
    ck_assert_int_lt(story->count, 1000);
    machine_let_read(story->peer, SIZE_MAX);
    machine_settle(&story->machine);
    ck_assert_int_eq(story->count, CROWD);
}

TEST(a_restart_in_the_middle_of_a_wide_cancel_finishes_it) {
    Story *story = story_begin();
    for (int i = 0; i < CROWD; i += BATCH)
        schedule_batch(story, i, BATCH, "'after':'1h','queue':'q'");
    cancel_all(story);
    for (int turn = 0; turn < 10; turn++)
        machine_take_turn(&story->machine);
    ck_assert_uint_gt(engine_totals(story->machine.engine).timers, 0);
    ck_assert(machine_restart(&story->machine));
    machine_settle(&story->machine);
    ck_assert_int_eq(story_answer(story, "cancelled"), CROWD);
}

TEST(a_batch_that_finds_no_memory_at_any_point_changes_nothing) {
    Story *story = story_begin();
    const char *large =
        text_format("'cron':'@yearly','queue':'q','data':'%s'", text_repeat("x", 700));
    story->expects_refusals = true;
    schedule_batch(story, 0, 20, "'after':'1h','queue':'q'");
    schedule_batch(story, 20, 20, "'after':0,'queue':'q'");
    story_ask(story, "{'op':'list','queue':'q'}");
    const char *before = text_format("%s", json_object_to_json_string(story->reply));
    int refusals = 0;
    /* The first few allocations are the connection's buffers, whose failure only delays the
     * request. */
    for (long call = 4;; call++, refusals++) {
        scarcity = (Scarcity){.failing_call = call};
        schedule_batch(story, 10, 60, large);
        scarcity = (Scarcity){0};
        if (story_answer(story, "ok"))
            break;
        story_ask(story, "{'op':'list','queue':'q'}");
        REQUIRE(strcmp(json_object_to_json_string(story->reply), before) == 0,
                "allocation %ld changed the queue", call);
    }
    ck_assert_int_gt(refusals, 3);
}
