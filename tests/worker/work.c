/* What `tqctl work` gives a job, and what it makes of the job's end and its output. */
#include <signal.h>

#include "worker/jobs.h"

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

TEST(fail_on_gives_up_without_a_retry) {
    schedule_now("--name 3 --name 4 --name 70");
    shell("tqctl work q -n3 --fail-on 3 --fail-on 64-78,80 -- sh -c 'exit $TQ_NAME'");
    assert_output("tqctl history q --json | jq -r '\"\\(.reason):\\(.outcome)\"' | sort",
                  "exit status 3:failed\nexit status 4:retried\nexit status 70:failed");
}

static const char *const bad_options[] = {
    "--fail-on 0", "--fail-on 256", "--fail-on 5-3", "--fail-on 2,", "--fail-on x", "--timeout 0",
};

TEST_EACH(a_bad_option_takes_nothing, bad_options) {
    schedule_now("a");
    shell_fails(text_format("tqctl work q %s -- true", bad_options[_i]), 2, "tqctl: --");
    assert_output(STATES, "ready:0");
}

TEST(output_passes_through_and_goes_into_the_history) {
    schedule_now("a");
    assert_output("tqctl work q -n1 -- sh -c 'echo out; echo err >&2; exit 9' 2> log", "out");
    assert_contains(shell("cat log"), "err\ntqctl: timer ");
    assert_contains(shell("cat log"), " \"a\", attempt 1: exit status 9 (");
    assert_output("tqctl history q --json | jq -j '.reason, \"\\n\", .result' | sort | xargs",
                  "err exit status 9 out");
}

TEST(two_streams_into_one_file_keep_their_order) {
    schedule_now("a");
    assert_output("tqctl work q -q -n1 -- sh -c 'for i in 1 2 3; do echo o$i; echo e$i >&2; done'"
                  " 2>&1 | xargs",
                  "o1 e1 o2 e2 o3 e3");
}

TEST(each_run_is_logged_unless_quiet) {
    schedule_now("a b c");
    assert_output("tqctl work q -n2 -- true 2>&1 | grep -c 'attempt 1: exit status 0'", "2");
    assert_output("tqctl work q -n1 -q -- true 2>&1", "");
}

TEST(huge_output_leaves_its_last_4_kib_and_takes_no_memory) {
    schedule_now("a");
    /* The job's parent is its supervisor. */
    assert_output(
        "tqctl work q -n1 -- sh -c 'peak() { grep VmHWM /proc/$PPID/status | tr -dc 0-9; };"
        " before=$(peak); head -c 100000000 /dev/zero; seq 5000;"
        " [ $(($(peak) - before)) -lt 10000 ]' | wc -c",
        "100023893");
    shell("cmp <(tqctl history q --json | jq -j .result) <(seq 5000 | tail -c 4096)");
    assert_output(STATES, "");
}

TEST(output_that_is_not_text_passes_unchanged_and_is_text_in_the_history) {
    schedule_now("a");
    assert_output("tqctl work q -n1 -- printf 'a\\0\\377\\303\\251\\303' | od -An -tx1",
                  " 61 00 ff c3 a9 c3");
    assert_output("tqctl history q --json | jq -r .result", "a??é?");
}

TEST(the_lines_of_parallel_jobs_do_not_mix) {
    schedule_now("a b c d");
    assert_output(
        "tqctl work q -n4 -j4 -- bash -c 'line=$(printf \"%0999d\" 0 | tr 0 $TQ_NAME);"
        " for i in {1..500}; do echo $line; done' | sort | uniq -c | awk '{print $1}' | xargs",
        "500 500 500 500");
}

TEST(with_json_only_json_is_on_standard_output) {
    schedule_now("'a\"b'");
    assert_json(shell_json("tqctl work q -n1 --json -- echo noise 2> log"),
                "{'ok':true,'outcome':'acked','attempt':1}");
    assert_output("cat log", "noise");
}

TEST(a_closed_output_stops_the_worker_and_hands_the_jobs_back) {
    schedule_now("a b c d e");
    assert_output("tqctl work q -j2 -- yes 2> log | head -1 || echo ${PIPESTATUS[0]}", "y\n1");
    assert_contains(shell("cat log"), "cannot write the output: Broken pipe");
    assert_output(STATES, "ready:0 ready:0 ready:0 ready:0 ready:0");
}

TEST(a_closed_json_output_stops_the_worker_too) {
    schedule_now("a b c");
    shell_fails("tqctl work q --json -- true > /dev/full", 1, "cannot be written");
    assert_output(STATES, "ready:0 ready:0");
}

TEST(it_works_with_its_standard_descriptors_closed) {
    schedule_now("a b --max-attempts 1");
    shell("tqctl work q -n2 -- sh -c 'echo out; echo err >&2; [ $TQ_NAME = a ]' <&- >&- 2>&-");
    assert_output(STATES, "failed:1");
    assert_output("tqctl stats --json | jq .refused", "0");
}

TEST(a_run_that_outlasts_its_next_expiry_is_logged_and_not_overlapped) {
    schedule_now("a --every 200ms");
    Process *worker = shell_start("exec tqctl work q --jobs 4" HELD_JOB);
    AWAIT(strstr(process_err(worker), "\"a\", attempt 1: still running at its next expiry"));
    assert_output("cat started; touch go", "a");
    ck_assert_int_eq(process_stop(worker, SIGTERM)->status, 0);
}
