#include "model.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TIMERS_MOST 2000000
#define PART_MOST (320 * 1024)
#define SEEDS 65536

static char noise[SEEDS + PART_MOST];

uint32_t model_random(Model *model, uint32_t below) {
    model->random = model->random * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(model->random >> 32) % below;
}

static Part new_part(Model *model, uint32_t length) {
    return (Part){model_random(model, SEEDS), length};
}

Span bytes_of(Part part) {
    return (Span){noise + part.seed, part.length};
}

static void record(Model *model, ChangeKind kind, const Modelled *timer) {
    Change change = {kind, timer->id, bytes_of(timer->progress), bytes_of(timer->definition)};
    char *tail = buffer_tail(&model->batch,
                             CHANGE_OVERHEAD + change.progress.length + change.definition.length);
    buffer_commit(&model->batch, change_put(tail, &change));
}

void model_put_again(Model *model, size_t index, uint32_t definition_length) {
    Modelled *timer = &model->timers[index];
    timer->progress = new_part(model, 10);
    timer->definition = new_part(model, definition_length);
    record(model, CHANGE_PUT, timer);
}

void model_put(Model *model, uint32_t definition_length) {
    REQUIRE(model->count < TIMERS_MOST, "the model is full");
    uint64_t gap = model_random(model, 5000) ? model_random(model, 40) : UINT64_C(1) << 33;
    uint64_t id = model->timers[model->count - 1].id + 1 + gap;
    model->timers[model->count] = (Modelled){.id = id, .live = true};
    model->live++;
    model_put_again(model, model->count++, definition_length);
}

void model_progress(Model *model, size_t index, uint32_t length) {
    model->timers[index].progress = new_part(model, length);
    record(model, CHANGE_PROGRESS, &model->timers[index]);
}

void model_delete(Model *model, size_t index) {
    model->live -= model->timers[index].live;
    model->timers[index].live = false;
    record(model, CHANGE_DELETE, &model->timers[index]);
}

void model_meta(Model *model) {
    model->timers[0] = (Modelled){.live = true, .progress = new_part(model, 40)};
    record(model, CHANGE_META, &model->timers[0]);
}

static size_t any_timer(Model *model) {
    return 1 + model_random(model, (uint32_t)model->count - 1);
}

size_t model_any_live(Model *model) {
    REQUIRE(model->live, "no timer is live");
    for (;;) {
        size_t index = any_timer(model);
        if (model->timers[index].live)
            return index;
    }
}

static uint32_t any_length(Model *model) {
    uint32_t kind = model_random(model, 1000);
    return model_random(model, kind == 0 ? 100000 : kind < 10 ? 8192 : 64);
}

void model_random_changes(Model *model, int count) {
    while (count-- > 0) {
        uint32_t kind = model->live ? model_random(model, 100) : 0;
        if (kind < 45)
            model_put(model, any_length(model));
        else if (kind < 65)
            model_progress(model, any_timer(model), model_random(model, 30));
        else if (kind < 70)
            model_delete(model, any_timer(model));
        else if (kind < 97)
            model_delete(model, model_any_live(model));
        else if (kind < 99)
            model_put_again(model, model_any_live(model), any_length(model));
        else
            model_meta(model);
    }
}

static void commit_if_long(Model *model, size_t length) {
    if (buffer_length(&model->batch) >= length)
        model_commit(model);
}

void model_fill(Model *model, int count, uint32_t definition_length) {
    while (count-- > 0) {
        model_put(model, definition_length);
        commit_if_long(model, 100000);
    }
    commit_if_long(model, 1);
}

void model_thin_out(Model *model, size_t left) {
    while (model->live > left) {
        model_delete(model, model_any_live(model));
        commit_if_long(model, 20000);
    }
    commit_if_long(model, 1);
}

void model_submit(Model *model) {
    store_submit(model->store, buffer_span(&model->batch));
}

bool model_poll(Model *model, int timeout_ms) {
    struct pollfd store = {.fd = store_fd(model->store), .events = POLLIN};
    int64_t deadline = elapsed_us() + timeout_ms * 1000LL;
    do {
        if (poll(&store, 1, timeout_ms < 10 ? timeout_ms : 10) > 0 && store_poll(model->store)) {
            buffer_truncate(&model->batch, 0);
            return true;
        }
    } while (elapsed_us() < deadline);
    return false;
}

void model_await_commit(Model *model) {
    REQUIRE(model_poll(model, PATIENCE_MS), "no commit: %s", store_trouble(model->store));
}

void model_commit(Model *model) {
    model_submit(model);
    model_await_commit(model);
}

void model_await_health(Model *model, StoreHealth health) {
    AWAIT(!model_poll(model, 0) && store_health(model->store) == health);
}

static const Modelled *next_live(Model *model) {
    while (model->compared < model->count)
        if (model->timers[model->compared++].live)
            return &model->timers[model->compared - 1];
    return NULL;
}

/* Goes on after a difference: the store may yet refuse, for damage that shows only at the end. */
static bool compare(void *context, const Change *change, Problem *problem) {
    (void)problem;
    Model *model = context;
    const Modelled *timer = next_live(model);
    model->differences += !timer || change->id != timer->id ||
                          change->kind != (timer->id ? CHANGE_PUT : CHANGE_META) ||
                          !span_equal(change->progress, bytes_of(timer->progress)) ||
                          !span_equal(change->definition, bytes_of(timer->definition));
    return true;
}

const char *model_try_open(Model *model) {
    Problem problem;
    model->compared = model->differences = 0;
    model->store = store_open(model->folder, compare, model, &problem);
    if (!model->store)
        return text_format("%s", problem.text);
    REQUIRE(!model->differences, "%zu records differ from the model", model->differences);
    REQUIRE(!next_live(model), "timer %zu of the model was not loaded", model->compared - 1);
    return NULL;
}

void model_open(Model *model) {
    const char *refusal = model_try_open(model);
    REQUIRE(!refusal, "%s", refusal);
}

void model_close(Model *model) {
    store_close(model->store);
    model->store = NULL;
}

void model_crash(Model *model) {
    pid_t child = model_child();
    if (child)
        kill(child, SIGKILL);
    model_close(model);
}

void model_reopen(Model *model) {
    model_close(model);
    model_open(model);
}

pid_t model_child(void) {
    return (pid_t)strtol(file_read(text_format("/proc/self/task/%d/children", getpid())), NULL, 10);
}

static void model_free(void *argument) {
    Model *model = argument;
    model_close(model);
    buffer_free(&model->batch);
}

Model *model_new(const char *folder, uint64_t seed) {
    Model *model = suite_alloc(sizeof *model);
    *model = (Model){.folder = folder ? folder : temp_path("state"), .random = seed, .count = 1};
    model->timers = suite_alloc(TIMERS_MOST * sizeof *model->timers);
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)model_random(model, 256);
    suite_defer(model_free, model);
    model_open(model);
    return model;
}
