#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tqctl/consumer.h"
#include "tqctl/job.h"

#define REASON_SIZE 128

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
    if (has_option(work->arguments, OPTION_JSON)) {
        printf("{\"id\":%lld,\"due_us\":%lld,\"attempt\":%lld,", job->id, job->due, job->attempt);
        if (reason)
            printf("\"ok\":false,\"reason\":\"%s\"}\n", reason);
        else
            puts("\"ok\":true}");
        fflush(stdout);
    } else if (reason && !has_option(work->arguments, OPTION_QUIET)) {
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

Status run_work(const Arguments *arguments) {
    static const ConsumerHooks hooks = {start_job, reap_jobs, terminate_jobs};
    int64_t jobs = option_number(arguments, OPTION_JOBS, 1);
    job_check_program(arguments->operands[1]);
    Work work = {.arguments = arguments};
    Status status = consumer_run(arguments, jobs, &hooks, &work);
    free(work.jobs);
    return status;
}
