/* The processes of a job: signals, time limits, and that none outlives its worker. */
#include <signal.h>
#include <sys/prctl.h>

#include "worker/jobs.h"

/* Besides the job itself, an orphan in a session of its own, and both ignore SIGTERM. */
#define STUBBORN_JOB                                                                               \
    " -- flock lock sh -c 'trap \"\" TERM; (setsid sh -c \"touch held; exec sleep 999\" &);"       \
    " sleep 999'"

static Process *start_job(const char *worker) {
    schedule_now("a --max-attempts 1");
    Process *process = shell_start(text_format("exec tqctl work q %s", worker));
    await_output("ls held", "held");
    assert_output(LOCK_STATE, "held");
    return process;
}

static const int targets[] = {1, -1}; /* the worker, and its whole process group */

TEST_EACH(sigkill_to_the_worker_ends_every_process_of_a_job, targets) {
    kill(targets[_i] * start_job(STUBBORN_JOB)->pid, SIGKILL);
    await_output(LOCK_STATE, "free");
}

TEST(a_killed_worker_holds_its_deliveries_until_its_jobs_are_dead_and_takes_no_more) {
    /* Else the kernel would wake the stopped supervisor, as its group becomes an orphan. */
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    Process *worker = start_job("-j3 -- sh -c 'echo $PPID > parent$TQ_NAME;"
                                " exec flock lock sh -c \"touch held; sleep 999\"'");
    schedule_now("b --max-attempts 1");
    await_output("cat parent? | wc -l", "2");
    const char *before = shell(STATES);
    shell("kill -STOP $(cat parenta)");
    await_output("cut -d' ' -f3 /proc/$(cat parenta)/stat", "T");
    kill(worker->pid, SIGKILL);
    await_output("cut -d' ' -f3 /proc/$(cat parentb)/stat", "Z");
    const char *after = shell(STATES);
    schedule_now("c --max-attempts 1");
    shell("kill -CONT $(cat parenta)");
    ck_assert_str_eq(after, before);
    await_output(STATES, "failed:1 failed:1 ready:0");
    assert_output(LOCK_STATE, "free");
}

TEST(sigkill_ends_a_job_that_keeps_forking) {
    shell("echo '[ -e lock ] && setsid -f sh hop' > hop");
    process_stop(start_job("-- flock lock sh -c 'sh hop; touch held; sleep 999'"), SIGKILL);
    await_output(LOCK_STATE, "free");
}

TEST(sigkill_ends_a_job_whose_output_nobody_reads) {
    shell("mkfifo out");
    process_stop(
        start_job("-- flock lock sh -c 'head -c 100000 /dev/zero; touch held; yes' 1<> out"),
        SIGKILL);
    await_output(LOCK_STATE, "free");
}

TEST(a_job_ends_with_its_supervisor_and_the_worker_goes_on) {
    Process *worker = start_job("-n2 -- sh -c '[ $TQ_NAME = b ] && exit; echo $PPID > parent;"
                                " exec flock lock setsid -w sh -c \"touch held; sleep 999\"'");
    shell("kill -KILL $(cat parent)");
    await_output(STATES, "failed:1");
    assert_output(LOCK_STATE, "free");
    schedule_now("b");
    ck_assert_int_eq(process_wait(worker)->status, 0);
    assert_output(STATES, "failed:1");
}

TEST(sigquit_ends_the_jobs_and_then_the_worker) {
    Process *worker = start_job("--kill-after 100ms" STUBBORN_JOB);
    ck_assert_int_eq(process_stop(worker, SIGQUIT)->status, 0);
    assert_output(LOCK_STATE, "free");
}

TEST(sighup_lets_the_jobs_finish) {
    schedule_now("a b");
    Process *worker = shell_start("exec env --default-signal=HUP tqctl work q" HELD_JOB);
    await_output("cat started", "a");
    kill(-worker->pid, SIGHUP);
    AWAIT(strstr(process_err(worker), "stopping once"));
    shell("touch go");
    ck_assert_int_eq(process_wait(worker)->status, 0);
    assert_output("cat finished;" STATES, "a\nready:0");
}

TEST(under_nohup_sighup_is_ignored) {
    schedule_now("a b");
    Process *worker = shell_start("exec nohup tqctl work q -n2" HELD_JOB);
    await_output("cat started", "a");
    kill(worker->pid, SIGHUP);
    shell("touch go");
    ck_assert_int_eq(process_wait(worker)->status, 0);
    assert_output("xargs < finished", "a b");
}

TEST(a_timeout_is_gentle_first_and_counts_as_a_failure) {
    schedule_now("a --max-attempts 1");
    assert_output("tqctl work q -n1 --timeout 2s --kill-after 1h --"
                  " flock lock sh -c 'trap \"echo tidy; exit 0\" TERM; sleep 999 & wait'",
                  "tidy");
    assert_output(LOCK_STATE, "free");
    assert_json(shell_json("tqctl history q --json"),
                "{'outcome':'failed','reason':'timed out after 2s','result':'tidy\\n'}");
}

TEST(a_timeout_ends_by_force_what_ignores_it) {
    schedule_now("a --max-attempts 1");
    shell("tqctl work q -n1 --timeout 1s --kill-after 100ms" STUBBORN_JOB);
    assert_output(LOCK_STATE, "free");
    assert_json(shell_json("tqctl history q --json"), "{'reason':'timed out after 1s'}");
}

TEST(what_a_job_leaves_in_the_background_runs_until_the_worker_ends) {
    Process *worker = start_job("-- sh -c '[ $TQ_NAME = b ] || setsid -f flock lock sh -c"
                                " \"touch held; until [ -e go ]; do sleep 0.01; done; echo late;"
                                " sleep 999\"'");
    schedule_now("b");
    await_output(STATES, "");
    shell("touch go");
    AWAIT(strstr(process_out(worker), "late"));
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
    assert_output(LOCK_STATE, "free");
}

TEST(a_job_that_is_killed_leaves_nothing_to_run_beside_its_retry) {
    schedule_now("a --max-attempts 1");
    Process *worker = shell_start("exec tqctl work q -- sh -c 'exec 9> lock; flock 9;"
                                  " sleep 999 & kill -KILL $$'");
    await_output(STATES, "failed:1");
    assert_output(LOCK_STATE, "free");
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
}
