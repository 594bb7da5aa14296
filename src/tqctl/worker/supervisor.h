/*
 * A supervisor is a child of the worker that runs one job at a time, and many in its life, so that
 * a job costs no fork of its own.
 *
 * It exists because a worker that gets SIGKILL can do nothing more. Every process of a job stays
 * below its supervisor (descendants.h), and a supervisor whose socket closes kills them all. It has
 * a process group and a name of its own and ignores signals, so what hits the worker misses it.
 *
 * A job ends with its first process. If that leaves others in the background, they run on until
 * the worker ends, and their supervisor takes no other job meanwhile.
 */
#pragma once

#include "tqctl/worker/deliveries.h"
#include "tqctl/worker/job.h"
#include "tqctl/worker/relay.h"

/* From the worker. Any other order is the length of an event's JSON, which follows it. */
typedef int32_t Order;
#define ORDER_STOP (-1) /* ends the running job, if there is one */
#define ORDER_QUIT (-2)

typedef enum ReportKind {
    REPORT_ENDED,     /* a job has ended, and the supervisor is free */
    REPORT_LINGERING, /* a job has ended, but left processes behind */
    REPORT_FREE,      /* those have ended too; the other fields mean nothing */
} ReportKind;

/* To the worker. */
typedef struct Report {
    ReportKind kind;
    Verdict verdict;
    bool unlogged;
    char reason[LONGEST_TEXT + 1];
    char line[256]; /* the start of the job's command line, if it has one */
    char result[RELAY_TAIL_SIZE + 1];
} Report;

typedef struct SupervisorOptions {
    /* Runs in the supervisor. It fills in the job and returns VERDICT_ACK, or else says why the
     * delivery is to be settled without running anything. */
    Verdict (*prepare)(const Arguments *arguments, const TqMessage *event, Job *job,
                       Problem *problem);
    const Arguments *arguments;
    Micros timeout; /* for a job that has none of its own; 0 is no limit */
    Micros kill_after;
    Statuses fails_on;
    int outputs[RELAY_STREAMS]; /* where a job's standard output and error go */
    int keeper;                 /* the reading end of a Keeper */
} SupervisorOptions;

/* Turns a newly forked process into a supervisor. */
_Noreturn void supervisor_main(int socket, const SupervisorOptions *options);
