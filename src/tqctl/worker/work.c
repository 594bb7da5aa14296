#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tqctl/worker/consumer.h"
#include "tqctl/worker/job.h"

#define REASON_SIZE 128

static const Option jobs_option = {"jobs", "N", "Run up to N commands at once (default 1)",
                                   .letter = 'j'};

typedef struct Job {
    pid_t pid;
    Delivery *delivery;
    long long id;
    long long due;
    long long attempt;
} Job;

typedef struct Work {
    const Arguments *arguments;
    Job *jobs; /* those running */
    size_t count;
} Work;

/* A reason is plain ASCII of tqctl's own, so it needs no escapes. */
static void finish(const Work *work, Consumer *consumer, const Job *job, const char *reason) {
    consumer_settle(consumer, job->delivery, reason);
    if (has_option(work->arguments, &json_option)) {
        printf("{\"id\":%lld,\"due_us\":%lld,\"attempt\":%lld,", job->id, job->due, job->attempt);
        if (reason)
            printf("\"ok\":false,\"reason\":\"%s\"}\n", reason);
        else
            puts("\"ok\":true}");
        fflush(stdout);
    } else if (reason && !has_option(work->arguments, &quiet_option)) {
        notice("timer %lld, attempt %lld: %s", job->id, job->attempt, reason);
    }
}

static void start_job(void *context, Consumer *consumer, Delivery *delivery,
                      const TqMessage *event) {
    Work *work = context;
    Job job = {
        .pid = job_start(work->arguments->operands + 1, event),
        .delivery = delivery,
        .id = message_number(event, "id"),
        .due = message_number(event, "due_us"),
        .attempt = message_number(event, "attempt"),
    };
    if (job.pid < 0) {
        char reason[REASON_SIZE];
        snprintf(reason, sizeof reason, "cannot run the command: %s", strerror(-job.pid));
        finish(work, consumer, &job, reason);
        return;
    }
    work->jobs = array_grow(work->jobs, work->count, sizeof(Job));
    work->jobs[work->count++] = job;
}

/* Returns NULL for success. */
static const char *describe_end(int status, char reason[REASON_SIZE]) {
    if (WIFSIGNALED(status))
        snprintf(reason, REASON_SIZE, "killed by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(reason, REASON_SIZE, "exit status %d", WEXITSTATUS(status));
    return status == 0 ? NULL : reason;
}

static void reap_jobs(void *context, Consumer *consumer) {
    Work *work = context;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (Job *job = work->jobs; job < work->jobs + work->count; job++) {
            if (job->pid == pid) {
                char reason[REASON_SIZE];
                finish(work, consumer, job, describe_end(status, reason));
                *job = work->jobs[--work->count];
                break;
            }
        }
    }
}

static void terminate_jobs(void *context) {
    Work *work = context;
    for (size_t i = 0; i < work->count; i++) {
        kill(-work->jobs[i].pid, SIGTERM);
        kill(-work->jobs[i].pid, SIGCONT); /* it may have stopped, wanting the terminal */
    }
}

static Status run_work(const Arguments *arguments) {
    static const ConsumerHooks hooks = {start_job, reap_jobs, terminate_jobs};
    int64_t jobs = option_number(arguments, &jobs_option, 1);
    job_check_program(arguments->operands[1]);
    Work work = {.arguments = arguments};
    Status status = consumer_run(arguments, jobs, &hooks, &work);
    free(work.jobs);
    return status;
}

const Command work_command = {
    .name = "work",
    .run = run_work,
    .usage = "QUEUE -- COMMAND...",
    .summary = "Run a command for each expiry of a queue",
    .details = "The command runs without a shell. It gets the payload on standard input, and\n"
               "TQ_ID, TQ_NAME, TQ_QUEUE, TQ_DUE_US, TQ_FIRED_US, TQ_ATTEMPT, TQ_MISSED and\n"
               "TQ_LAST in its environment. Exit status 0 acknowledges; anything else retries\n"
               "later. --count counts failed deliveries too. On SIGTERM, running jobs finish.\n",
    .examples = "tqctl work mail --jobs 4 -- ./send-mail\n"
                "tqctl work alerts -- sh -c 'logger \"$TQ_NAME is silent\"'\n",
    .options = OPTIONS(&count_option, &jobs_option, &lease_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .runs_program = true,
};
