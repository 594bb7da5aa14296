/* The store alone, short of space. */
#include <sys/resource.h>

#include "disk.h"
#include "model.h"

static const struct {
    int disk_kibibytes;
    uint32_t definition;
} loads[] = {{2048, 4}, {4096, 30}, {8192, 2100}, {8192, 6200}, {16384, 250000}, {16384, 30}};

/* Uses all the room that is offered, in batches as large as it allows. */
static void fill_the_store(Model *model, uint32_t definition, const char *rivals_disk) {
    size_t most = CHANGE_OVERHEAD + 10 + definition;
    for (int round = 0; store_room(model->store) >= most; round++) {
        while (buffer_length(&model->batch) + most <= store_room(model->store))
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
            model_progress(model, i, 10 + round);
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

TEST_AS_ROOT(progress_that_outgrows_the_reserve_leaves_a_store_that_can_be_emptied) {
    const char *disk = small_disk(4096);
    Model *model = model_new(text_format("%s/state", disk), 1);
    fill_the_store(model, 30, NULL);
    disk_fill(disk);
    size_t grown = 0;
    Part before;
    do {
        before = model->timers[++grown].progress;
        model_progress(model, grown, 3000);
        model_submit(model);
        AWAIT(model_poll(model, 1) || store_health(model->store) == STORE_FAILING);
    } while (store_health(model->store) != STORE_FAILING);
    model->timers[grown].progress = before;
    buffer_truncate(&model->batch, 0);
    model_reopen(model);
    for (size_t i = 1; i < grown; i++)
        model_delete(model, i);
    model_commit(model);
    model_thin_out(model, 0);
    model_await_health(model, STORE_OK);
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
