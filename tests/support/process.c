#include "support/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/files.h"
#include "support/suite.h"

static _Noreturn void give_up(const char *what) {
    perror(what);
    _exit(127);
}

static void redirect(const Process *process, const char *name, int flags, int target) {
    int fd = open(text_format("%s/%s", process->folder, name), flags);
    if (fd < 0 || dup2(fd, target) < 0)
        give_up(name);
    if (fd != target)
        close(fd);
}

/* What the developer's own session sets must not lead a test to a real daemon or service manager.
 */
static void set_environment(const char *const *changes) {
    for (const char *const *name =
             STRINGS("TQD_SOCKET", "NOTIFY_SOCKET", "STATE_DIRECTORY", "JOURNAL_STREAM");
         *name; name++)
        unsetenv(*name);
    setenv("PATH", text_format("%s:%s:/usr/sbin:/sbin", BUILD_DIR, getenv("PATH")), 1);
    for (; changes && *changes; changes++)
        putenv((char *)*changes);
}

static _Noreturn void become(const Process *process, const Command *command) {
    redirect(process, "in", O_RDONLY, STDIN_FILENO);
    redirect(process, "out", O_WRONLY | O_APPEND, STDOUT_FILENO);
    redirect(process, "err", O_WRONLY | O_APPEND, STDERR_FILENO);
    close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    signal(SIGPIPE, SIG_DFL);
    set_environment(command->env);
    const Identity *user = command->user;
    if (user && (setgroups(user->group_count, user->groups) != 0 || setgid(user->gid) != 0 ||
                 setuid(user->uid) != 0))
        give_up("changing user");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (command->prepare)
        command->prepare(command->context);
    execvp(command->argv[0], (char *const *)command->argv);
    give_up(command->argv[0]);
}

static void end_with_test(void *argument) {
    Process *process = argument;
    if (!process->ended)
        process_stop(process, SIGKILL);
}

Process *process_spawn(const Command *command) {
    Process *process = suite_alloc(sizeof *process);
    process->name = text_format("%s", command->argv[0]);
    process->folder = temp_dir();
    process->out = process->err = "";
    const char *input = command->input ? command->input : "";
    file_write(text_format("%s/in", process->folder), input,
               command->input_size ? command->input_size : strlen(input));
    file_write(text_format("%s/out", process->folder), "", 0);
    file_write(text_format("%s/err", process->folder), "", 0);
    process->pid = fork();
    REQUIRE(process->pid >= 0, "fork: %m");
    if (process->pid == 0)
        become(process, command);
    suite_defer(end_with_test, process);
    return process;
}

const char *process_out(Process *process) {
    return process->out = file_read(text_format("%s/out", process->folder));
}

const char *process_err(Process *process) {
    process->err = file_read(text_format("%s/err", process->folder));
    REQUIRE(!strstr(process->err, "Sanitizer") && !strstr(process->err, "runtime error:"),
            "%s has a sanitizer report:\n%.6000s", process->name, process->err);
    return process->err;
}

bool process_has_ended(Process *process) {
    int status;
    if (!process->ended && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->ended = true;
        process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        process_out(process);
        process_err(process);
    }
    return process->ended;
}

Process *process_wait(Process *process) {
    int64_t deadline = elapsed_us() + PATIENCE_MS * 2000LL;
    while (!process_has_ended(process)) {
        REQUIRE(elapsed_us() < deadline, "%s did not end:\n%.4000s", process->name,
                process_err(process));
        sleep_ms(1);
    }
    return process;
}

Process *process_stop(Process *process, int signal) {
    if (!process->ended)
        kill(process->pid, signal);
    return process_wait(process);
}

long process_status_field(pid_t pid, const char *name) {
    const char *label = text_format("\n%s:", name);
    const char *found = strstr(file_read(text_format("/proc/%d/status", pid)), label);
    REQUIRE(found, "process %d has no %s", pid, name);
    return strtol(found + strlen(label), NULL, 10);
}

int process_descriptor_count(pid_t pid) {
    DIR *folder = opendir(text_format("/proc/%d/fd", pid));
    REQUIRE(folder, "cannot list the descriptors of process %d: %m", pid);
    int count = 0;
    for (struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}
