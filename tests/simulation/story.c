#include "simulation/story.h"

#include <inttypes.h>

static int64_t number(json_object *message, const char *key) {
    return json_object_get_int64(json_object_object_get(message, key));
}

static void on_line(Machine *machine, Peer *peer, json_object *message) {
    Story *story = (Story *)machine;
    if (!json_object_object_get(message, "event")) {
        REQUIRE(number(message, "ok") || story->expects_refusals, "refused: %s",
                json_object_to_json_string(message));
        json_object_put(story->reply);
        story->reply = json_object_get(message);
        return;
    }
    Heard heard = {peer,
                   machine->time.wall,
                   number(message, "due_us"),
                   number(message, "missed"),
                   number(message, "receipt"),
                   number(message, "attempt"),
                   number(message, "last")};
    if (story->count < LENGTH_OF(story->heard))
        story->heard[story->count] = heard;
    story->count++;
    if (heard.receipt && story->acknowledges)
        machine_send(peer, "{'op':'ack','receipt':%" PRId64 "}", heard.receipt);
}

static void finish(void *argument) {
    Story *story = argument;
    machine_finish(&story->machine);
    json_object_put(story->reply);
}

Story *story_begin(void) {
    Story *story = suite_alloc(sizeof *story);
    machine_start(&story->machine, (Observer){.line = on_line});
    story->peer = &story->machine.peers[0];
    story->acknowledges = true;
    machine_connect(&story->machine, story->peer, 1000);
    suite_defer(finish, story);
    return story;
}

int64_t story_answer(const Story *story, const char *key) {
    return number(story->reply, key);
}

void story_return(Story *story) {
    if (!story->peer->session)
        machine_connect(&story->machine, story->peer, 1000);
    story_ask(story, "{'op':'subscribe','queue':'q','prefetch':100}");
}

Story *story_begin_with(const char *fields) {
    Story *story = story_begin();
    story_return(story);
    story_ask(story, "{'op':'schedule',%s}", fields);
    return story;
}

void story_expect_event_in(Story *story, Micros wait) {
    int before = story->count;
    machine_run_for(&story->machine, wait - 1);
    ck_assert_int_eq(story->count, before);
    machine_run_for(&story->machine, 1);
    ck_assert_int_eq(story->count, before + 1);
}
