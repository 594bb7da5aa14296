/* How the runner runs the lines of a crontab. The guest's tests compare this with Debian's cron. */
#include <signal.h>

#include "worker/crontabs.h"

/* Its times are too rare to come during a test. */
#define RARELY "0 0 29 2 * "
#define TRIGGER "tqctl list commands --json | jq -r .name | xargs -n1 tqctl trigger -q commands;"
/* The runner finds this sendmail first. */
#define RUNNER "PATH=$PWD/bin:$PATH tqctl runner"

static void install_at_home(const char *options, const char *text) {
    shell("mkdir -p bin; printf '#!/bin/sh\\n{ echo \"$*\"; cat; } >> %s/mail' \"$PWD\" > "
          "bin/sendmail;"
          "chmod +x bin/sendmail");
    install(options, text_format("HOME=%s\n%s", shell("pwd"), text));
}

static char *run_line(const char *text) {
    install_at_home("", text);
    return shell(TRIGGER "umask 077; LEAK=1 " RUNNER " -n1");
}

TEST(a_line_gets_the_environment_of_cron) {
    ck_assert_str_eq(run_line("A=' b '\nLOGNAME=other\n" RARELY
                              "echo \"$0|$SHELL|$PATH|$LOGNAME|$A|$LEAK$TQ_ID|$(umask)|$PWD\" >&2"),
                     shell("echo \"/bin/sh|/bin/sh|/usr/bin:/bin|$(id -un)| b ||0077|$PWD\""));
}

TEST(a_line_gets_its_shell_and_its_input) {
    ck_assert_str_eq(run_line("SHELL=/bin/bash\n" RARELY "echo ${BASH##*/} 5\\%; tac%a%b"),
                     "bash 5%\nb\na");
}

TEST(output_is_mailed) {
    run_line("MAILTO=ops@example.org,$USER\nMAILFROM=cron-${LOGNAME}@example.org\n" RARELY
             "echo hi");
    const char *mail = shell("sed \"s/$(id -un)/ME/g\" mail");
    assert_contains(mail, "-i -t -fcron-ME@example.org\nFrom: cron-ME@example.org\n"
                          "To: ops@example.org,ME\nSubject: Cron <ME@");
    assert_contains(mail, "> echo hi\n");
    assert_contains(mail, "8bit\n\nhi");
    assert_output("tqctl history commands --json | jq -j .result", "$ echo hi\nhi");
}

static const char *const mailings[][2] = {
    {RARELY "echo hi", "1"},
    {RARELY "true", "0"},
    {"MAILTO=\"\"\n" RARELY "echo hi", "0"},
    {RARELY "-n echo hi", "0"},
    {RARELY "-n echo hi; false", "1"},
};

TEST_EACH(mail_goes_to_the_owner_if_there_is_something_to_say, mailings) {
    run_line(mailings[_i][0]);
    assert_output("touch mail; grep -c \"^To: $(id -un)$\" mail || true", mailings[_i][1]);
}

TEST(a_huge_output_is_cut_for_mail) {
    install_at_home("", RARELY "head -c 20000000 /dev/zero");
    assert_output(TRIGGER RUNNER " -n1 | wc -c; tail -1 mail; echo $(($(wc -c < mail) >> 20))",
                  "20000000\n[The rest of the output is left out.]\n8");
}

TEST(a_sendmail_that_fails_is_logged_and_does_not_fail_the_job) {
    install_at_home("", RARELY "echo hi");
    assert_contains(shell("echo '; exit 75' >> bin/sendmail;" TRIGGER RUNNER " -n1 2>&1"),
                    "did not take a job's output: exit status 75");
    assert_json(shell_json("tqctl history commands --json"), "{'outcome':'acked'}");
}

TEST(an_import_says_whether_mail_can_be_sent) {
    install_at_home("", "MAILTO=ops\n@yearly true");
    assert_lacks(shell("PATH=$PWD/bin:$PATH tqctl crontab tab 2>&1"), "sendmail");
    assert_output(
        "tqctl crontab tab 2>&1 | grep -c 'there is no sendmail' || true",
        shell("PATH=$PATH:/usr/sbin:/usr/lib type sendmail &> /dev/null && echo 0 || echo 1"));
}

/* Makes the job's expiry of that time due again, as if the daemon had not run since. */
static void owe_since(const char *time, const char *change) {
    shell(text_format(
        "tqctl export commands | jq -c \".due_us = $(date -d '%s' +%%s)000000 | %s\" > old;"
        "tqctl cancel commands --all; tqctl import old",
        time, change));
}

TEST(a_run_from_before_the_boot_is_skipped_and_recorded) {
    install_at_home("", RARELY "touch ran");
    owe_since("2024-02-29", "del(.max_late_us)"); /* so that it reaches the runner */
    shell(RUNNER " -n1; [ ! -e ran ]");
    assert_json(shell_json("tqctl history commands --json"), "{'outcome':'skipped'}");
    assert_contains(shell("tqctl history commands --json"), "before the machine started");
}

TEST(with_catch_up_it_runs_once) {
    install_at_home("--catch-up", RARELY "echo ran");
    owe_since("2020-02-29", ".");
    assert_output(RUNNER " -n1; tqctl list commands --json | jq -r .state", "ran\npending");
}

TEST(a_run_that_waited_for_a_restart_is_not_lost) {
    install_at_home("", RARELY "echo ran");
    shell(TRIGGER);
    tqd_restart(test_daemon());
    assert_output(RUNNER " -n1", "ran");
}

/* A runner has dealt with @reboot by the time that it runs anything else. */
static void start_and_stop_a_runner(void) {
    Process *runner =
        shell_start("tqctl run --after 0 true; PATH=$PWD/bin:$PATH exec tqctl runner");
    await_output("tqctl stats --json | jq -c '.queues[] | select(.queue == \"commands\") |"
                 " [.subscribers, .timers - .pending]'",
                 "[1,0]");
    ck_assert_int_eq(process_stop(runner, SIGTERM)->status, 0);
}

static void pretend_a_new_boot(void) {
    shell("tqctl cancel crontabs --prefix boot:; tqctl schedule crontabs boot:earlier --after 1h");
}

TEST(reboot_lines_run_once_a_boot) {
    install_at_home("", "@reboot echo a >> runs\n");
    start_and_stop_a_runner();
    shell("[ ! -e runs ]");

    pretend_a_new_boot();
    start_and_stop_a_runner();
    tqd_restart(test_daemon());
    start_and_stop_a_runner();
    assert_output("cat runs", "a");
    assert_lacks(shell("tqctl list crontabs"), "boot:earlier");

    /* An import that comes before the runner neither swallows the old line nor runs the new. */
    pretend_a_new_boot();
    install_at_home("", "@reboot echo a >> runs\n@reboot echo b >> runs\n");
    start_and_stop_a_runner();
    assert_output("xargs < runs", "a a");
}
