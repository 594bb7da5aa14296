#include <stdlib.h>

#include "tqctl/worker/program.h"
#include "tqctl/worker/worker.h"

static const Option jobs_option = {"jobs", "N", "Run up to N commands at once (default 1)",
                                   .letter = 'j'};

static Verdict prepare_job(const Arguments *arguments, const TqMessage *event, Job *job,
                           Problem *problem) {
    (void)problem;
    for (char **word = arguments->operands + 1; *word; word++)
        strings_add(&job->argv, *word);
    job_inherit_environment(job, event, NULL);
    job_set_input(job, message_payload(event));
    return VERDICT_ACK;
}

static Status run_work(const Arguments *arguments) {
    WorkerOptions options = {
        .queue = arguments->operands[0],
        .jobs = option_number(arguments, &jobs_option, 1),
        .lease = option_lease(arguments),
        .prepare = prepare_job,
    };
    program_check(arguments->operands[1], getenv("PATH"));
    return worker_run(arguments, &options);
}

const Command work_command = {
    .name = "work",
    .run = run_work,
    .usage = "QUEUE -- COMMAND...",
    .summary = "Run a command for each expiry of a queue",
    .details = "The command runs without a shell. It gets the payload on standard input, and\n"
               "TQ_ID, TQ_NAME, TQ_QUEUE, TQ_DUE_US, TQ_FIRED_US, TQ_ATTEMPT, TQ_MISSED and\n"
               "TQ_LAST in its environment. Exit status 0 acknowledges; anything else retries\n"
               "later. --count counts failed deliveries too. On SIGTERM, running jobs finish.\n"
               "The manual is tqctl-work(1).\n",
    .examples = "tqctl work mail --jobs 4 --timeout 5min -- ./send-mail\n"
                "tqctl work alerts -- sh -c 'logger \"$TQ_NAME is silent\"'\n",
    .options = OPTIONS(&count_option, &jobs_option, &timeout_option, &kill_after_option,
                       &fail_on_option, &lease_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .runs_program = true,
};
