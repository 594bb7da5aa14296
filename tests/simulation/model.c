#include "simulation/model.h"

#include <inttypes.h>
#include <stdlib.h>

#include "simulation/scarcity.h"
#include "support/suite.h"

#define CHECK(condition, text)                                                                     \
    REQUIRE(condition, "seed %" PRIu64 ", failing allocation %ld: %s: %s", model->seed,            \
            scarcity.failing_call, text, json_object_to_json_string(message))

static int64_t number(json_object *message, const char *key) {
    return json_object_get_int64(json_object_object_get(message, key));
}

bool model_reaches(const ModelTimer *timer, const Peer *peer, int queue) {
    return timer->queue == queue &&
           (queue < 0 ? timer->creator == peer : queue == GROUP_QUEUE || timer->uid == peer->uid);
}

int model_ask(Model *model, const Peer *peer, RequestKind kind, int first, int count) {
    REQUIRE(model->request_count < MOST_REQUESTS, "the model is full");
    model->requests[model->request_count] = (ModelRequest){peer, kind, first, count, false};
    return model->request_count++;
}

/* Events */

static bool is_undisturbed(const Model *model, const ModelTimer *timer) {
    return !timer->is_amended && (timer->clock == WALL || timer->steps == model->steps);
}

static void check_order(const Model *model, const ModelTimer *timer, json_object *message) {
    for (const ModelTimer *other = model->timers; other < model->timers + model->timer_count;
         other++)
        if (other->fate == LIVE && model_reaches(other, timer->creator, -1) &&
            other->clock == timer->clock && !other->every && is_undisturbed(model, other))
            CHECK(other->due > timer->due || (other->due == timer->due && other >= timer),
                  "an earlier timer was passed over");
}

static void check_connection_event(Model *model, ModelTimer *timer, json_object *message) {
    CHECK(timer->fate == LIVE, "an event came before its reply");
    Micros due = number(message, "due_us");
    if (is_undisturbed(model, timer)) {
        CHECK(due == timer->due + (timer->events ? timer->every : 0) +
                         number(message, "missed") * timer->every,
              "the deadline has drifted");
        if (!timer->every)
            check_order(model, timer, message);
    }
    timer->due = due;
    if (!timer->every)
        timer->fate = OVER;
}

static void check_event(Model *model, Peer *peer, json_object *message) {
    int index = (int)number(message, "data");
    ModelTimer *timer = &model->timers[index];
    Micros wall = timer->queue < 0 ? model->machine.time.wall : model->latest_wall;
    TimerId id = (TimerId)number(message, "id");
    CHECK(model_reaches(timer, peer, timer->queue), "an event went to a stranger");
    CHECK((timer->clock == WALL ? wall : model->elapsed) >= timer->earliest, "an event came early");
    CHECK(timer->fate != OVER, "a timer that was over sent an event");
    CHECK(timer->fate != ASKED || timer->creator != peer, "an event came before its reply");
    CHECK(!timer->id || timer->id == id, "the id has changed");
    CHECK(!timer->durable || disk_has(&model->machine.disk, id),
          "a durable timer fired before it was stored");
    if (timer->queue < 0) {
        check_connection_event(model, timer, message);
    } else {
        REQUIRE(model->receipt_count < MOST_RECEIPTS, "the model is full");
        model->receipts[model->receipt_count++] =
            (Receipt){peer, number(message, "receipt"), index};
    }
    timer->events++;
    model->event_count++;
}

/* Replies */

static void confirm(Model *model, ModelTimer *timer, json_object *message, TimerId id) {
    for (ModelTimer *other = model->timers; other < model->timers + model->timer_count; other++) {
        CHECK(other->id != id || other->queue < 0, "an id was used again");
        if (other < timer && timer->name >= 0 && other->name == timer->name &&
            model_reaches(other, timer->creator, -1) && timer->queue < 0)
            other->fate = OVER;
    }
    CHECK(!timer->durable || timer->is_amended || timer->events ||
              disk_has(&model->machine.disk, id),
          "a timer was confirmed before it was stored");
    timer->id = id;
    timer->due = number(message, "due_us");
    /* A batch's reply has no deadlines to compare with. */
    timer->is_amended |= timer->due == 0 && timer->queue < 0;
    if (timer->fate == ASKED)
        timer->fate = LIVE;
}

static void check_made(Model *model, const ModelRequest *request, json_object *message) {
    json_object *ids = json_object_object_get(message, "ids");
    for (int i = 0; i < request->count; i++) {
        ModelTimer *timer = &model->timers[request->first + i];
        if (number(message, "ok")) {
            confirm(model, timer, message,
                    (TimerId)(ids ? json_object_get_int64(json_object_array_get_idx(ids, (size_t)i))
                                  : number(message, "id")));
        } else {
            CHECK(timer->events == 0, "a refused timer has fired");
            timer->fate = OVER;
        }
    }
}

static void end_timer(Model *model, ModelTimer *timer, json_object *message) {
    CHECK(!timer->durable || !disk_has(&model->machine.disk, timer->id),
          "an end was confirmed before it was stored");
    timer->fate = OVER;
}

static void check_cancelled(Model *model, ModelTimer *timer, json_object *message) {
    if (timer->queue < 0)
        CHECK(number(message, "cancelled") == (timer->fate == LIVE), "the count is wrong");
    end_timer(model, timer, message);
}

static void check_cancelled_all(Model *model, const ModelRequest *request, json_object *message) {
    int count = 0;
    for (int i = 0; i < request->count; i++) {
        ModelTimer *timer = &model->timers[i];
        if (model_reaches(timer, request->peer, -1)) {
            count += timer->fate == LIVE;
            timer->fate = OVER;
        }
    }
    CHECK(number(message, "cancelled") == count, "the count is wrong");
}

static const ModelRequest *take_request(Model *model, const Peer *peer, json_object *message) {
    int *next = &model->unanswered_from[peer - model->machine.peers];
    while (*next < model->request_count &&
           (model->requests[*next].peer != peer || model->requests[*next].is_answered))
        ++*next;
    CHECK(*next == number(message, "tag"), "a reply came out of order");
    model->requests[*next].is_answered = true;
    return &model->requests[*next];
}

static void check_reply(Model *model, const Peer *peer, json_object *message) {
    const ModelRequest *request = take_request(model, peer, message);
    ModelTimer *timer = &model->timers[request->first];
    const char *error = json_object_get_string(json_object_object_get(message, "error"));
    CHECK(!error || (strcmp(error, "storage_failed") == 0 && request->kind == MAKE) ||
              (strcmp(error, "quota_exceeded") == 0 && scarcity.failures),
          "a sound request was refused");
    if (request->kind == MAKE)
        check_made(model, request, message);
    else if (request->kind == CANCEL && !error)
        check_cancelled(model, timer, message);
    else if (request->kind == CANCEL_ALL && !error)
        check_cancelled_all(model, request, message);
    else if (request->kind == ACKNOWLEDGE && number(message, "acked") && !timer->every)
        end_timer(model, timer, message);
}

static void on_line(Machine *machine, Peer *peer, json_object *message) {
    if (json_object_object_get(message, "event"))
        check_event((Model *)machine, peer, message);
    else
        check_reply((Model *)machine, peer, message);
}

/* Losses */

static void on_closed(Machine *machine, Peer *peer) {
    Model *model = (Model *)machine;
    for (ModelTimer *timer = model->timers; timer < model->timers + model->timer_count; timer++) {
        if (timer->creator != peer)
            continue;
        timer->creator = NULL;
        if (timer->queue < 0 || timer->fate == ASKED)
            timer->fate = timer->queue < 0 ? OVER : DOUBTFUL;
    }
    for (int i = 0; i < model->request_count; i++)
        model->requests[i].is_answered |= model->requests[i].peer == peer;
    for (int i = 0; i < model->receipt_count; i++)
        if (model->receipts[i].peer == peer)
            model->receipts[i].peer = NULL;
}

void model_lose_memory(Model *model) {
    for (ModelTimer *timer = model->timers; timer < model->timers + model->timer_count; timer++)
        if (!timer->durable && timer->fate == LIVE)
            timer->fate = DOUBTFUL;
}

void model_check_nothing_lost(const Model *model) {
    for (int i = 0; i < model->request_count; i++)
        REQUIRE(model->requests[i].is_answered,
                "seed %" PRIu64 ", failing allocation %ld: request %d got no reply", model->seed,
                scarcity.failing_call, i);
    for (int i = 0; i < model->timer_count; i++) {
        const ModelTimer *timer = &model->timers[i];
        bool is_excused =
            timer->fate != LIVE || timer->events || (timer->queue >= 0 && timer->is_amended);
        REQUIRE(is_excused, "seed %" PRIu64 ", failing allocation %ld: timer %d never fired",
                model->seed, scarcity.failing_call, i);
    }
}

Model *model_new(uint64_t seed) {
    Model *model = calloc(1, sizeof *model);
    model->seed = model->dice.state = seed;
    model->latest_wall = START_OF_TIME;
    machine_start(&model->machine, (Observer){on_line, on_closed});
    return model;
}
