/* work. */
#include <signal.h>

#include "tqctl/shell.h"

#define STATES "tqctl list q --json | jq -r '\"\\(.state):\\(.attempts // 0)\"' | sort | xargs"
/* A job that notes its start, and ends when the test makes the file "go". */
#define HELD_JOB                                                                                   \
    " -- sh -c 'echo $TQ_NAME >> started;"                                                         \
    " until [ -e go ] || [ ! -e started ]; do sleep 0.01; done; echo $TQ_NAME >> finished'"

static void schedule_now(const char *arguments) {
    test_daemon();
    shell(text_format("tqctl schedule q --after 0 %s", arguments));
}

static const char *const takers[] = {
    "work q --count 3 -- echo job",
    "work q --count 3 --jobs 2 -- echo job",
    "work q -n 3 -j 8 echo job",
};

TEST_EACH(count_takes_no_delivery_too_many, takers) {
    schedule_now("a b c d e");
    assert_output(text_format("tqctl %s | wc -l", takers[_i]), "3");
    assert_output(STATES, "ready:0 ready:0");
}

TEST(a_job_gets_the_payload_and_variables_and_no_shell) {
    schedule_now("'a b' --data-json '\"x\\u0000\\ud836\\udc00\\n\"'");
    assert_output("TQ_GID=stale tqctl work q -n1 -- sh -c 'od -An -tx1;"
                  " echo \"$TQ_QUEUE|$TQ_NAME|$TQ_ATTEMPT|$TQ_MISSED|$TQ_LAST|${TQ_GID-}|$0\";"
                  " [ $TQ_ID -gt 0 -a $TQ_FIRED_US -ge $TQ_DUE_US ]' '$HOME;*'",
                  " 78 00 f0 9d a0 80 0a\nq|a b|1|0|0||$HOME;*");
    assert_output(STATES, "");
    schedule_now("--data-json '[1.10, 2]'");
    assert_output("tqctl work q -n1 -- cat", "[1.10, 2]");
    schedule_now("");
    assert_output("echo mine | tqctl work q -n1 -- wc -c", "0");
}

TEST(a_large_payload_need_not_be_read) {
    schedule_now("a b --data-file <(head -c 250000 /dev/zero | tr '\\0' x)");
    assert_output("tqctl work q -n1 -- true; tqctl work q -n1 -- wc -c", "250000");
}

TEST(a_job_inherits_no_signal_state_or_descriptors) {
    schedule_now("a b");
    /* The mask leaves out signals 32 and 33, which are the C library's own. */
    assert_output(
        "trap '' PIPE HUP CHLD; tqctl work q -n1 -- grep -E '^Sig(Blk|Ign)' /proc/self/status |"
        "while read -r _ set; do echo $((0x$set & ~0x180000000)); done | xargs",
        "0 0");
    assert_output("tqctl work q -n1 -- sh -c 'ls /proc/$$/fd' 7< /dev/null | xargs", "0 1 2");
}

TEST(a_failure_is_retried_with_its_reason) {
    schedule_now("a --max-attempts 2");
    shell("tqctl work q --count 2 -- sh -c '[ $TQ_ATTEMPT = 1 ] && exit 7; kill -9 $$' 2> log");
    assert_contains(shell("cat log"), "attempt 1: exit status 7");
    assert_json(shell_json("tqctl show q a --json"),
                "{'state':'failed','reason':'killed by signal 9 (Killed)'}");
}

TEST(a_command_that_vanishes_fails_its_jobs_and_not_the_worker) {
    schedule_now("a b --max-attempts 1");
    assert_output("printf '#!/bin/sh\\nrm job' > job; chmod +x job;"
                  "tqctl work q --count 2 --json -- ./job | jq -r '.reason // .ok'",
                  "true\ncannot run the command: No such file or directory");
}

TEST(jobs_run_side_by_side_and_finish_on_sigterm) {
    schedule_now("a b c");
    Process *worker = shell_start("exec tqctl work q --jobs 2" HELD_JOB);
    await_output("sort started | xargs", "a b");
    kill(-worker->pid, SIGTERM);
    await_output("tqctl stats --json | jq .queues[0].subscribers", "0");
    ck_assert(!process_has_ended(worker));
    shell("touch go");
    ck_assert_int_eq(process_wait(worker)->status, 0);
    assert_output("sort finished | xargs", "a b");
    assert_output(STATES, "ready:0");
}

TEST(a_second_interrupt_ends_the_jobs) {
    schedule_now("a --max-attempts 1");
    Process *worker = shell_start("exec tqctl work q" HELD_JOB);
    await_output("cat started", "a");
    kill(worker->pid, SIGINT);
    AWAIT(strstr(process_err(worker), "stopping"));
    ck_assert_int_eq(process_stop(worker, SIGINT)->status, 0);
    assert_json(shell_json("tqctl show q a --json"),
                "{'reason':'killed by signal 15 (Terminated)'}");
}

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

TEST(a_worker_outlives_a_crash_of_the_daemon) {
    schedule_now("a");
    Process *worker = shell_start("exec tqctl work q" HELD_JOB);
    await_output("cat started", "a");
    tqd_kill(test_daemon());
    tqd_resume(test_daemon());
    schedule_now("b");
    shell("touch go");
    await_output("sort finished | xargs", "a a b");
    await_output("tqctl list", "0 timers listed.");

    tqd_kill(test_daemon());
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
}

TEST(a_last_job_that_cannot_be_acknowledged_is_no_success) {
    schedule_now("a");
    Process *worker = shell_start("exec tqctl work q --count 1" HELD_JOB);
    await_output("cat started", "a");
    tqd_kill(test_daemon());
    shell("touch go");
    ck_assert_int_eq(process_wait(worker)->status, 3);
}
