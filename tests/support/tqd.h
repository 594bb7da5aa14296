/* A real, private daemon. One that still runs when its test ends is stopped, and the test fails
 * unless it exits cleanly. */
#pragma once

#include "support/process.h"

/* The options are used again at each launch, and may be changed between launches. */
typedef struct TqdOptions {
    const char *const *args;    /* after --socket and --state-dir */
    const char *const *env;     /* as in Command */
    const char *const *wrapper; /* a program that execs the daemon, such as prlimit */
    const char *socket;         /* default: in a new temp_dir, like the state folder */
    const char *state_dir;
    void (*prepare)(void *context); /* as in Command */
    void *context;
} TqdOptions;

typedef struct Tqd {
    TqdOptions options;
    const char *socket;
    const char *state_dir;
    Process *process; /* of the latest launch; its standard error is the log */
} Tqd;

/* Returns once the daemon answers: tqd_start(), tqd_start(.args = STRINGS("--user-memory", "1M"))
 */
#define tqd_start(...) tqd_resume(tqd_new(__VA_ARGS__))
/* Chooses the paths and starts nothing. */
#define tqd_new(...) tqd_create(&(TqdOptions){__VA_ARGS__})

Tqd *tqd_create(const TqdOptions *options);
Process *tqd_launch(Tqd *tqd); /* does not wait, so the launch may be one that fails */
Tqd *tqd_resume(Tqd *tqd);     /* launches, and waits for an answer */
void tqd_stop(Tqd *tqd);       /* SIGTERM; it must exit with 0 */
void tqd_kill(Tqd *tqd);       /* SIGKILL, to the daemon but not to its child */
void tqd_restart(Tqd *tqd);    /* stops and resumes */
pid_t tqd_store_pid(const Tqd *tqd);
