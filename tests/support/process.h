/* Runs programs. A process is killed when its test ends, and a sanitizer's report on its standard
 * error fails the test. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct Identity {
    uid_t uid;
    gid_t gid;
    size_t group_count;
    const gid_t *groups;
} Identity;

typedef struct Command {
    const char *const *argv; /* argv[0] is sought in the build folder, then in $PATH */
    const char *const *env;  /* "NAME=value" sets a variable and "NAME" removes it */
    const char *input;       /* standard input; empty if NULL */
    size_t input_size;       /* needed only if the input holds a zero byte */
    const Identity *user;
    void (*prepare)(void *context); /* runs in the new process, just before the exec */
    void *context;
} Command;

typedef struct Process {
    pid_t pid;
    bool ended;
    int status;      /* once ended: the exit code, or 128 + the signal */
    const char *out; /* all output so far, as of the last call on this process */
    const char *err;
    const char *name;
    const char *folder;
} Process;

/* process_run(.argv = STRINGS("tqctl", "stats"), .input = "...")->status */
#define process_start(...) process_spawn(&(Command){__VA_ARGS__})
#define process_run(...) process_wait(process_start(__VA_ARGS__))

Process *process_spawn(const Command *command);
bool process_has_ended(Process *process);
Process *process_wait(Process *process);
Process *process_stop(Process *process, int signal); /* signals it, and waits */
const char *process_out(Process *process);
const char *process_err(Process *process);

/* A number from /proc/PID/status, such as "VmRSS" (in KiB). */
long process_status_field(pid_t pid, const char *name);
int process_descriptor_count(pid_t pid);
