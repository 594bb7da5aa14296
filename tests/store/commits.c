/* The store alone, on a sound disk. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "disk.h"
#include "model.h"

#define MIB (1024 * 1024)

static const uint64_t seeds[] = {1, 2, 3};

TEST_EACH(random_changes_match_the_model_through_kills_and_reopening, seeds) {
    Model *model = model_new(NULL, seeds[_i]);
    for (int round = 0; round < 200; round++) {
        model_random_changes(model, 1 << model_random(model, 13));
        model_submit(model);
        uint32_t fate = model_random(model, 20);
        if (fate < 3) {
            usleep(model_random(model, 2000));
            pid_t child = model_child();
            ck_assert_int_eq(kill(child, SIGKILL), 0);
        }
        model_await_commit(model);
        if (fate == 3)
            model_reopen(model);
        if (fate == 4) {
            usleep(model_random(model, 5000));
            model_crash(model);
            model_open(model);
        }
    }
    model_thin_out(model, 10);
    model_reopen(model);
}

TEST(empty_and_huge_batches_commit) {
    Model *model = model_new(NULL, 1);
    model_commit(model);
    for (int i = 0; i < 36; i++)
        model_put(model, 256 * 1024);
    model_commit(model);
    model_reopen(model);
}

TEST(a_batch_is_confirmed_once) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 1, 30);
    kill(model_child(), SIGKILL);
    ck_assert(!model_poll(model, 200));
    ck_assert_int_eq(store_health(model->store), STORE_OK);
}

TEST(a_malformed_batch_is_never_stored) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 10, 30);
    store_submit(model->store, SPAN("\x01\x05\x7f"));
    model_await_health(model, STORE_FAILING);
    assert_contains(store_trouble(model->store), "malformed");
    model_reopen(model);
}

static bool give_up(void *context, const Change *change, Problem *problem) {
    (void)context;
    (void)change;
    return problem_set(problem, "no, thanks");
}

TEST(the_loader_can_give_up) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 50000, 30);
    model_close(model);
    Problem problem;
    ck_assert_ptr_null(store_open(model->folder, give_up, NULL, &problem));
    ck_assert_str_eq(problem.text, "no, thanks");
    ck_assert_int_eq(model_child(), 0);
}

TEST(the_folder_and_its_files_are_private) {
    umask(0);
    const char *existing = temp_dir();
    for (const char *const *folder = STRINGS(existing, temp_path("a/b//c/")); *folder; folder++) {
        model_close(model_new(*folder, 1));
        for (const char *const *name = STRINGS(".", "tqd.db", "tqd.db-wal", "lock"); *name;
             name++) {
            struct stat status;
            ck_assert_int_eq(stat(text_format("%s/%s", *folder, *name), &status), 0);
            ck_assert_int_eq(status.st_mode & 077, 0);
        }
    }
}

TEST(a_file_is_no_folder) {
    Model *model = model_new(NULL, 1);
    model_close(model);
    model->folder = text_format("%s/lock", model->folder);
    assert_contains(model_try_open(model), "Not a directory");
}

TEST(the_child_inherits_nothing_and_ignores_the_daemons_signals) {
    Model *model = model_new(NULL, 1);
    int descriptors = process_descriptor_count(model_child());
    ck_assert_int_ge(fcntl(STDERR_FILENO, F_DUPFD, 100), 0);
    model_reopen(model);
    pid_t child = model_child();
    ck_assert_int_eq(process_descriptor_count(child), descriptors);
    kill(child, SIGTERM);
    kill(child, SIGINT);
    kill(child, SIGHUP);
    model_fill(model, 1, 30);
    ck_assert_int_eq(model_child(), child);
}

static bool sleeps_for(pid_t pid, int milliseconds) {
    long before = process_status_field(pid, "voluntary_ctxt_switches");
    sleep_ms(milliseconds);
    return process_status_field(pid, "voluntary_ctxt_switches") == before &&
           strstr(file_read(text_format("/proc/%d/status", pid)), "(sleeping)");
}

TEST(an_idle_child_sleeps) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 50000, 30);
    AWAIT(sleeps_for(model_child(), 1200));
}

TEST(files_stay_in_proportion_while_timers_are_replaced) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 20000, 130);
    for (int round = 0; round < 20; round++) {
        model_fill(model, 20000, 130);
        model_thin_out(model, 20000);
        ck_assert_int_lt(folder_bytes(model->folder), 20 * MIB);
    }
    model_reopen(model);
}

static const struct {
    int small;
    int large;
    size_t left;
} peaks[] = {{400000, 0, 100}, {0, 150, 1}};

TEST_EACH(files_shrink_after_a_peak, peaks) {
    Model *model = model_new(NULL, 1);
    model_fill(model, peaks[_i].small, 60);
    model_fill(model, peaks[_i].large, 200000);
    ck_assert_int_gt(folder_bytes(model->folder), 28 * MIB);
    model_thin_out(model, peaks[_i].left);
    AWAIT(folder_bytes(model->folder) < 12 * MIB);
    model_crash(model);
    model_open(model);
}

static int64_t bytes_written_by_child(void) {
    const char *io = file_read(text_format("/proc/%d/io", model_child()));
    return strtoll(strstr(io, "wchar:") + strlen("wchar:"), NULL, 10);
}

TEST(a_large_payload_is_written_once_to_the_log_and_once_to_its_place) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 1000, 4096);
    int64_t before = bytes_written_by_child();
    model_fill(model, 5000, 4096);
    ck_assert_int_le(bytes_written_by_child() - before, 5000 * 4096 * 5 / 2);
}

TEST(space_is_given_back_in_small_transactions_and_little_memory) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 1, 30);
    long memory_before = process_status_field(model_child(), "VmHWM");
    model_fill(model, 15000, 4000);
    model_thin_out(model, 3500);
    int64_t longest_log = 0;
    AWAIT((longest_log = MAX(longest_log, file_bytes(model->folder, "tqd.db-wal")),
           file_bytes(model->folder, "tqd.db") < 35 * MIB));
    ck_assert_int_le(longest_log, 5 * MIB);
#ifndef __SANITIZE_ADDRESS__ /* which keeps freed memory */
    ck_assert_int_lt(process_status_field(model_child(), "VmHWM") - memory_before, 12 * 1024);
#endif
    (void)memory_before;
    model_reopen(model);
}

TEST(commits_and_kills_during_a_compaction_lose_nothing) {
    Model *model = model_new(NULL, 1);
    for (int round = 0; round < 2; round++) {
        model_fill(model, 200, 100000);
        model_thin_out(model, 30);
        int64_t peak = file_bytes(model->folder, "tqd.db");
        for (int commits = 0; file_bytes(model->folder, "tqd.db") >= peak; commits++) {
            REQUIRE(commits < 5000, "the store never shrinks");
            sleep_ms(3);
            if (commits % 8 == 7 && commits < 30 && round == 1 && model_child())
                kill(model_child(), SIGKILL);
            model_random_changes(model, 5);
            model_commit(model);
        }
        model_crash(model);
        model_open(model);
    }
}

TEST(a_few_large_timers_among_many_small_ones_give_their_space_back) {
    Model *model = model_new(NULL, 1);
    model_fill(model, 150, 200000);
    model_fill(model, 50000, 30);
    model_reopen(model);
    for (size_t i = 1; i <= 150; i++)
        model_delete(model, i);
    model_commit(model);
    AWAIT(folder_bytes(model->folder) < 20 * MIB);
}
