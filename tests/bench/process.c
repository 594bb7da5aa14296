#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

static void redirect(int from, int to) {
    must(dup2(from ? from : open("/dev/null", O_RDWR | O_CLOEXEC), to), "redirect a child");
}

pid_t process_fork(void) {
    pid_t pid = must(fork(), "fork");
    setpgid(pid, pid);
    if (!pid)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return pid;
}

pid_t process_start(Launch launch) {
    pid_t pid = process_fork();
    if (pid)
        return pid;
    redirect(launch.input, STDIN_FILENO);
    redirect(launch.output, STDOUT_FILENO);
    if (launch.errors)
        redirect(launch.errors, STDERR_FILENO);
    if (launch.prepare)
        launch.prepare(launch.context);
    execvp(launch.arguments[0], (char *const *)launch.arguments);
    fail("cannot run %s: %s", launch.arguments[0], strerror(errno));
}

void process_finish(pid_t pid, const char *name) {
    int status;
    must(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)), "wait for a child");
    if (status)
        fail("%s failed", name);
}

void process_kill(pid_t pid) {
    kill(-pid, SIGKILL);
    must(waitpid(pid, NULL, 0), "wait for a child");
}

double process_run(Launch launch) {
    double start = seconds_now();
    process_finish(process_start(launch), launch.arguments[0]);
    return seconds_now() - start;
}

FILE *process_open(Launch launch, pid_t *pid) {
    int ends[2];
    must(pipe2(ends, O_CLOEXEC), "make a pipe");
    launch.output = ends[1];
    *pid = process_start(launch);
    close(ends[1]);
    return fdopen(ends[0], "r");
}

char *process_last_line(const char *const *arguments) {
    pid_t pid;
    FILE *output = process_open((Launch){.arguments = arguments}, &pid);
    char line[256] = "";
    while (fgets(line, sizeof line, output))
        continue;
    fclose(output);
    process_finish(pid, arguments[0]);
    return strndup(line, strcspn(line, "\n"));
}

uint64_t proc_number(const char *path, const char *key) {
    FILE *file = fopen(path, "re");
    char line[256];
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            fclose(file);
            return strtoull(line + strlen(key), NULL, 10);
        }
    }
    fail("cannot read %s from %s", key, path);
}

static void add_usage(Usage *usage, pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    usage->resident_bytes += 1024.0 * proc_number(path, "VmRSS:");
    usage->switches += proc_number(path, "voluntary_ctxt_switches:") +
                       proc_number(path, "nonvoluntary_ctxt_switches:");
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
        fail("cannot read the processor time of process %d", pid);
    usage->cpu_seconds += used.tv_sec + used.tv_nsec * 1e-9;
}

Usage process_usage(pid_t pid) {
    Usage usage = {0};
    add_usage(&usage, pid);
    char path[64], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    FILE *children = fopen(path, "re");
    if (!children)
        fail("cannot read %s: %s", path, strerror(errno));
    char *rest = fgets(line, sizeof line, children);
    for (pid_t child; rest && (child = strtol(rest, &rest, 10));)
        add_usage(&usage, child);
    fclose(children);
    return usage;
}

void process_await_rest(pid_t pid) {
    const double glance = 0.1;
    double give_up = seconds_now() + 60, before, after = process_usage(pid).cpu_seconds;
    do {
        if (seconds_now() > give_up)
            fail("a server is still busy a minute after its last request");
        sleep_for(glance);
        before = after;
        after = process_usage(pid).cpu_seconds;
    } while (after - before > glance / 50);
}

void remove_tree(const char *path) {
    process_run((Launch){.arguments = ARGUMENTS("rm", "-rf", "--", path)});
}
