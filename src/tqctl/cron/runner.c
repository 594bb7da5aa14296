#include <unistd.h>

#include "tqctl/cron/boot.h"
#include "tqctl/cron/launch.h"
#include "tqctl/worker/stored.h"
#include "tqctl/worker/worker.h"

/* High enough that no job waits for another, and yet a bound on a flood. */
#define DEFAULT_JOBS 1000

static const Option jobs_option = {"jobs", "N", "Run up to N commands at once (default 1000)",
                                   .letter = 'j'};

static void start_boot_jobs(TqClient *client) {
    boot_jobs_trigger_once(client, geteuid(), false);
}

static Status run_runner(const Arguments *arguments) {
    WorkerOptions options = {
        .queue = STORED_QUEUE,
        .jobs = option_number(arguments, &jobs_option, DEFAULT_JOBS),
        /* Else a lease would lapse in a long suspend, and fail a job that has one attempt. */
        .lease = 0,
        .prepare = launch_prepare,
        .on_first_connection = start_boot_jobs,
    };
    return worker_run(arguments, &options);
}

/* It has no --group or --uid: whoever can write to its queue can run commands as its user. */
const Command runner_command = {
    .name = "runner",
    .run = run_runner,
    .usage = "",
    .summary = "Run your stored commands and crontabs",
    .details = "It runs what `tqctl run` and `tqctl crontab` have put in your queue \"commands\",\n"
               "and otherwise acts as `tqctl work` does. --timeout is for the commands that\n"
               "have none of their own. The manual is tqctl-run(1).\n",
    .examples = "sudo systemctl enable --now tqd-runner@$USER\n"
                "tqctl runner --timeout 12h\n",
    .options = OPTIONS(&count_option, &jobs_option, &timeout_option, &kill_after_option),
};
