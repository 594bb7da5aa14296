/* A worker that loses its leases or its daemon. */
#include <signal.h>

#include "worker/jobs.h"

TEST(a_lease_is_extended_while_the_job_runs) {
    schedule_now("a");
    assert_output("tqctl work q --count 1 --lease 1.5s -- sleep 2.5;"
                  "tqctl stats --json | jq -c '[.acked, .retried, .timers]'",
                  "[1,0,0]");
}

TEST(a_lapsed_lease_does_not_make_more_jobs_run_at_once) {
    schedule_now("a");
    Process *worker = shell_start("exec tqctl work q --lease 300ms" HELD_JOB);
    await_output("cat started", "a");
    kill(worker->pid, SIGSTOP);
    await_output("tqctl list q --json | jq '.attempts > 1'", "true");
    kill(worker->pid, SIGCONT);
    AWAIT(strstr(process_err(worker), "reconnected"));
    assert_output("cat started; touch go", "a");
    await_output("tqctl list", "0 timers listed.");
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
}

TEST(a_worker_waits_for_the_daemon_to_start) {
    Process *worker = shell_start("exec tqctl work q -n1 -- echo done");
    AWAIT(strstr(process_err(worker), "waiting for one"));
    schedule_now("a");
    ck_assert_int_eq(process_wait(worker)->status, 0);
    ck_assert_str_eq(worker->out, "done\n");
}

static void (*const endings[])(Tqd *) = {tqd_kill, tqd_stop};

TEST_EACH(a_running_job_is_reclaimed_and_runs_once, endings) {
    schedule_now("a --max-attempts 1");
    Process *worker = shell_start("exec tqctl work q --jobs 4" HELD_JOB);
    await_output("cat started", "a");
    endings[_i](test_daemon());
    tqd_resume(test_daemon());
    schedule_now("b");
    await_output("xargs < started", "a b");
    shell("touch go");
    await_output(STATES, "");
    assert_output("sort finished | xargs", "a b");
    assert_output("tqctl history q --json | jq -r .outcome | xargs", "acked acked");
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
}

TEST(a_worker_with_nothing_to_report_stops_without_a_daemon) {
    test_daemon();
    Process *worker = shell_start("exec tqctl work q -- true");
    await_output("tqctl stats --json | jq .queues[0].subscribers", "1");
    tqd_kill(test_daemon());
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
}

static Process *finish_a_job_without_the_daemon(void) {
    schedule_now("a");
    Process *worker = shell_start("exec tqctl work q --count 1" HELD_JOB);
    await_output("cat started", "a");
    tqd_kill(test_daemon());
    shell("touch go");
    AWAIT(strstr(process_err(worker), "exit status 0"));
    return worker;
}

TEST(a_job_that_finished_meanwhile_is_acknowledged) {
    Process *worker = finish_a_job_without_the_daemon();
    tqd_resume(test_daemon());
    ck_assert_int_eq(process_wait(worker)->status, 0);
    assert_output(STATES, "");
    assert_output("cat finished", "a");
}

TEST(a_last_job_that_cannot_be_acknowledged_is_no_success) {
    ck_assert_int_eq(process_stop(finish_a_job_without_the_daemon(), SIGQUIT)->status, 3);
}

TEST(a_job_that_another_worker_has_taken_is_stopped) {
    schedule_now("a");
    Process *first = shell_start("exec tqctl work q -- flock lock sh -c 'touch held; sleep 999'");
    await_output("ls held", "held");
    kill(first->pid, SIGSTOP);
    tqd_kill(test_daemon());
    tqd_resume(test_daemon());
    Process *second = shell_start("exec tqctl work q -n1" HELD_JOB);
    await_output("cat started", "a");
    kill(first->pid, SIGCONT);
    await_output(LOCK_STATE, "free");
    shell("touch go");
    ck_assert_int_eq(process_wait(second)->status, 0);
    ck_assert_int_eq(process_stop(first, SIGTERM)->status, 0);
    assert_contains(first->err, "another worker has it");
    assert_output("tqctl history q --json | jq -r .outcome", "acked");
}

TEST(a_job_whose_timer_is_cancelled_runs_to_its_end) {
    schedule_now("a");
    Process *worker = shell_start("exec tqctl work q -n1 --lease 3s" HELD_JOB);
    await_output("cat started", "a");
    shell("tqctl cancel q a; sleep 1.3; touch go"); /* past the first extension */
    ck_assert_int_eq(process_wait(worker)->status, 0);
    assert_output("cat finished", "a");
}
