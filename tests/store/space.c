/* The store alone, short of space. */
#include <sys/resource.h>

#include "disk.h"
#include "model.h"

static const struct {
    int disk_kibibytes;
    uint32_t definition;
} loads[] = {{2048, 4}, {4096, 30}, {8192, 2100}, {8192, 6200}, {16384, 250000}, {16384, 30}};

static size_t put_cost(uint32_t definition) {
    return change_cost(
        &(Change){CHANGE_PUT, .progress.length = 10, .definition.length = definition});
}

/* Uses all the room that is offered, in batches as large as it allows. */
static void fill_the_store(Model *model, uint32_t definition, const char *rivals_disk) {
    size_t most = put_cost(definition);
    for (int round = 0; store_room(model->store) >= most; round++) {
        for (size_t cost = most; cost <= store_room(model->store); cost += most)
            model_put(model, definition);
        if (rivals_disk && round > 0)
            disk_fill(rivals_disk);
        model_commit(model);
    }
    ck_assert_int_gt(model->live, 0);
}

static void change_every_timer(Model *model) {
    for (int round = 0; round < 6; round++) {
        for (size_t i = 1; i < model->count; i++)
            model_progress(model, i, round ? PROGRESS_RESERVED - 5 + round : 10);
        model_meta(model);
        model_commit(model);
        ck_assert_int_ne(store_health(model->store), STORE_FAILING);
    }
}

static void cancel_all_at_once(Model *model) {
    for (size_t i = 1; i < model->count; i++)
        model_delete(model, i);
    model_commit(model);
}

TEST_EACH_AS_ROOT(a_store_that_filled_its_disk_still_changes_and_empties, loads) {
    const char *disk = small_disk(loads[_i].disk_kibibytes);
    Model *model = model_new(text_format("%s/state", disk), 1);
    fill_the_store(model, loads[_i].definition, NULL);
    ck_assert_int_gt(model->live * (loads[_i].definition + 40),
                     loads[_i].disk_kibibytes * 1024 / 4);
    disk_fill(disk);
    pid_t child = model_child();
    change_every_timer(model);
    ck_assert_int_eq(model_child(), child);
    model_crash(model);
    model_open(model);
    ck_assert_int_eq(store_health(model->store), STORE_FULL);
    ck_assert_int_eq(store_room(model->store), 0);
    cancel_all_at_once(model);
    model_await_health(model, STORE_OK);
    model_fill(model, 10, 30);
    model_reopen(model);
}

TEST_EACH_AS_ROOT(room_that_was_offered_survives_a_rival, loads) {
    const char *disk = small_disk(loads[_i].disk_kibibytes);
    Model *model = model_new(text_format("%s/state", disk), 1);
    fill_the_store(model, loads[_i].definition, disk);
    ck_assert_int_eq(store_health(model->store), STORE_FULL);
    assert_contains(store_trouble(model->store), "full");
    change_every_timer(model);
    model_reopen(model);
    model_thin_out(model, 0);
    model_reopen(model);
}

TEST_AS_ROOT(a_batch_larger_than_the_disk_commits_if_it_changes_few_timers) {
    const char *disk = small_disk(2048);
    Model *model = model_new(text_format("%s/state", disk), 1);
    model_fill(model, 100, 30);
    disk_fill(disk);
    for (int i = 0; i < 300000; i++)
        model_progress(model, model_any_live(model), 10);
    model_commit(model);
    model_reopen(model);
}

TEST_AS_ROOT(a_disk_that_long_progress_filled_can_be_emptied) {
    const char *disk = small_disk(4096);
    Model *model = model_new(text_format("%s/state", disk), 1);
    model_fill(model, 5000, 30);
    size_t cost = change_cost(&(Change){CHANGE_PROGRESS, .progress.length = 3000});
    size_t grown = 0;
    while (store_room(model->store) >= cost) {
        for (size_t room = store_room(model->store); room >= cost; room -= cost)
            model_progress(model, ++grown, 3000);
        model_commit(model);
    }
    ck_assert_int_gt(grown, 300);
    disk_fill(disk);
    model_reopen(model);
    cancel_all_at_once(model);
    model_await_health(model, STORE_OK);
}

/* Returns the answer. */
static size_t ask_for_room(Model *model, size_t room) {
    store_want_room(model->store, room);
    model_commit(model);
    return store_room(model->store);
}

TEST_AS_ROOT(room_that_is_asked_for_is_reserved_or_refused) {
    const char *disk = small_disk(64 * 1024);
    Model *model = model_new(text_format("%s/state", disk), 1);
    ck_assert_int_lt(ask_for_room(model, 100 << 20), 100 << 20);
    ck_assert_int_eq(store_health(model->store), STORE_OK);
    size_t wanted = 5000 * put_cost(2000);
    ck_assert_int_ge(ask_for_room(model, wanted), wanted);
    model_commit(model); /* the daemon may have used the room for the batch after this one */
    ck_assert(!model_poll(model, 50));
    disk_fill(disk);
    pid_t child = model_child();
    for (int i = 0; i < 5000; i++)
        model_put(model, 2000);
    model_commit(model);
    ck_assert_int_eq(ask_for_room(model, wanted), 0);
    ck_assert_int_eq(model_child(), child);
    model_reopen(model);
}

static const uint64_t seeds[] = {1, 2, 3};

TEST_EACH_AS_ROOT(every_batch_that_keeps_to_its_room_is_committed, seeds) {
    const char *disk = small_disk(1500 * (int)seeds[_i]);
    Model *model = model_new(text_format("%s/state", disk), seeds[_i]);
    model_fill(model, 1, 30);
    for (int round = 0; round < 70; round++) {
        uint32_t length = model_random(model, 4U << model_random(model, 15));
        size_t room = store_room(model->store);
        for (; room >= put_cost(length); room -= put_cost(length))
            if (round % 3 || !model->live)
                model_put(model, length);
            else
                model_put_again(model, model_any_live(model), length);
        for (size_t edits = model_random(model, model->live + 1); edits > 0; edits--)
            if (model_random(model, round % 20 ? 8 : 1))
                model_progress(model, model_any_live(model),
                               model_random(model, PROGRESS_RESERVED + 1));
            else
                model_delete(model, model_any_live(model));
        disk_fill(disk);
        pid_t child = model_child();
        if (model_random(model, 2))
            disk_unfill(disk);
        model_commit(model);
        ck_assert_int_eq(model_child(), child);
    }
    model_reopen(model);
}

TEST_AS_ROOT(a_copy_on_write_disk_has_a_reserve_to_give_up) {
    shim_load();
    shim_set("cow", true);
    const char *disk = small_disk(32 * 1024);
    Model *model = model_new(text_format("%s/state", disk), 1);
    int64_t whole = file_bytes(model->folder, "reserve");
    model_fill(model, 3000, 30);
    pid_t child = model_child();
    for (size_t left = 2000; left > 0; left -= 1000) {
        disk_fill(disk);
        model_thin_out(model, left);
        model_await_health(model, STORE_FULL);
    }
    ck_assert_int_eq(model_child(), child);
    model_crash(model);
    disk_fill(disk);
    model_open(model);
    model_thin_out(model, 0);
    ck_assert_int_lt(file_bytes(model->folder, "reserve"), whole);
    disk_unfill(disk);
    model_await_health(model, STORE_OK);
    ck_assert_int_eq(file_bytes(model->folder, "reserve"), whole);
}

TEST_AS_ROOT(returning_space_is_noticed_between_batches) {
    const char *disk = small_disk(8192);
    Model *model = model_new(text_format("%s/state", disk), 1);
    disk_fill(disk);
    model_fill(model, 1, 30);
    ck_assert_int_eq(store_health(model->store), STORE_FULL);
    disk_unfill(disk);
    model_await_health(model, STORE_OK);
    ck_assert_int_gt(store_room(model->store), 300 * 1024);
}

TEST_AS_ROOT(the_first_start_may_be_on_a_full_disk) {
    const char *disk = small_disk(8192);
    disk_fill(disk);
    Model *model = model_new(text_format("%s/state", disk), 1);
    ck_assert_int_eq(store_health(model->store), STORE_FULL);
    disk_unfill(disk);
    model_await_health(model, STORE_OK);
    model_fill(model, 10, 30);
    model_reopen(model);
}

TEST_AS_ROOT(a_tight_disk_offers_less_than_a_large_timer) {
    Model *model = model_new(text_format("%s/state", small_disk(1024)), 1);
    ck_assert_int_eq(store_health(model->store), STORE_OK);
    ck_assert_int_lt(store_room(model->store), 300 * 1024);
}

TEST(a_limit_on_file_size_acts_as_a_full_disk) {
    Model *model = model_new(NULL, 1);
    struct rlimit limit = {6 << 20, RLIM_INFINITY};
    ck_assert_int_eq(prlimit(model_child(), RLIMIT_FSIZE, &limit, NULL), 0);
    model_commit(model);
    AWAIT(!model_poll(model, 0) && store_room(model->store) < limit.rlim_cur);
    fill_the_store(model, 100, NULL);
    ck_assert_int_eq(store_health(model->store), STORE_FULL);
    change_every_timer(model);
    limit.rlim_cur = RLIM_INFINITY;
    ck_assert_int_eq(prlimit(model_child(), RLIMIT_FSIZE, &limit, NULL), 0);
    model_await_health(model, STORE_OK);
    model_reopen(model);
}
