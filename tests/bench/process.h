/* Other programs: starting and ending them, and what the kernel knows about them. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* A descriptor left at 0 stands for /dev/null; for `errors`, for our own standard error. */
typedef struct Launch {
    const char *const *arguments;
    int input;
    int output;
    int errors;
    void (*prepare)(void *context); /* runs in the child, just before the program */
    void *context;
} Launch;

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The child leads a process group of its own, and is killed when the caller ends. */
pid_t process_fork(void);
pid_t process_start(Launch launch);

/* Starts it, and returns its output to be read. */
FILE *process_open(Launch launch, pid_t *pid);

/* Waits for the child. Fails unless it exits with 0. */
void process_finish(pid_t pid, const char *name);

/* Kills the child's whole group, and waits for the child. */
void process_kill(pid_t pid);

/* Runs a program to its successful end. Returns the seconds that it took. */
double process_run(Launch launch);

/* The last line that a program prints. The caller frees it. */
char *process_last_line(const char *const *arguments);

typedef struct Usage {
    double resident_bytes;
    double cpu_seconds;
    double switches; /* times taken off a processor: one for each wake-up, at least */
} Usage;

/* Of a process and its children together. */
Usage process_usage(pid_t pid);

/* Waits until a process and its children have stopped using the processor. */
void process_await_rest(pid_t pid);

/* The number after `key` at the start of a line of a file such as /proc/meminfo. */
uint64_t proc_number(const char *path, const char *key);

void remove_tree(const char *path);
