/* The store alone, on a disk whose syncs fail or hang. */
#include <signal.h>
#include <stdlib.h>

#include "disk.h"
#include "model.h"

TEST(a_failing_sync_is_never_confirmed) {
    shim_load();
    Model *model = model_new(NULL, 1);
    shim_set("fail", true);
    model_put(model, 30);
    model_submit(model);
    model_await_health(model, STORE_FAILING);
    for (int i = 0; i < 100; i++) {
        ck_assert(!model_poll(model, 3));
        ck_assert_int_eq(store_health(model->store), STORE_FAILING);
    }
    assert_contains(store_trouble(model->store), "Input/output error");
    ck_assert_int_eq(store_room(model->store), 0);
    shim_set("fail", false);
    model_await_commit(model);
    ck_assert_int_eq(store_health(model->store), STORE_OK);
    model_reopen(model);
}

TEST(nothing_is_served_that_cannot_be_synced) {
    shim_load();
    Model *model = model_new(NULL, 1);
    model_fill(model, 10, 30);
    model_crash(model);
    shim_set("fail", true);
    assert_contains(model_try_open(model), "cannot sync");
}

TEST(a_hung_sync_holds_up_only_its_batch) {
    shim_load();
    Model *model = model_new(NULL, 1);
    shim_set("stall", true);
    model_put(model, 30);
    model_submit(model);
    AWAIT(shim_is_set("stalled"));
    ck_assert(!model_poll(model, 50));
    shim_set("stall", false);
    model_await_commit(model);
}

/* Stops the child meanwhile, so that the copy is of one moment. */
static void compare_with_power_cut(Model *model, const char *shadow) {
    pid_t child = model_child();
    kill(child, SIGSTOP);
    AWAIT(strstr(file_read(text_format("/proc/%d/status", child)), "(stopped)"));
    Model survivor = *model;
    survivor.folder = folder_copy(shadow);
    kill(child, SIGCONT);
    const char *shim = text_format("%s", getenv("LD_PRELOAD"));
    unsetenv("LD_PRELOAD");
    model_open(&survivor);
    model_close(&survivor);
    setenv("LD_PRELOAD", shim, 1);
}

TEST(what_is_confirmed_is_on_the_disk_even_after_failed_syncs) {
    shim_load();
    Model *model = model_new(NULL, 1);
    model_close(model);
    const char *shadow = shim_shadow(model->folder);
    model_open(model);
    for (int round = 0; round < 40; round++) {
        if (round % 20 == 19)
            model_thin_out(model, 100);
        model_random_changes(model, 1 << model_random(model, 14));
        shim_set("fail-once", round % 2);
        model_commit(model);
        shim_set("fail-once", false);
        compare_with_power_cut(model, shadow);
    }
}

TEST(a_power_cut_during_or_after_a_compaction_loses_nothing) {
    shim_load();
    Model *model = model_new(NULL, 1);
    model_close(model);
    const char *shadow = shim_shadow(model->folder);
    model_open(model);
    model_fill(model, 100, 100000);
    int64_t peak = file_bytes(model->folder, "tqd.db");
    model_thin_out(model, 10);
    for (bool has_shrunk = false; !has_shrunk;) {
        has_shrunk = file_bytes(model->folder, "tqd.db") < peak;
        model_fill(model, 1, 30);
        compare_with_power_cut(model, shadow);
    }
}
