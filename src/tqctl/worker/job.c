#include "tqctl/worker/job.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calendar/text.h"

typedef struct Variable {
    const char *name;
    const char *field;
    const char *fallback; /* when the event lacks the field; NULL leaves the variable out */
} Variable;

static const Variable variables[] = {
    {"TQ_ID", "id", NULL},
    {"TQ_NAME", "name", ""},
    {"TQ_QUEUE", "queue", NULL},
    {"TQ_DUE_US", "due_us", NULL},
    {"TQ_FIRED_US", "fired_us", NULL},
    {"TQ_ATTEMPT", "attempt", NULL},
    {"TQ_MISSED", "missed", "0"},
    {"TQ_LAST", "last", "0"},
    {"TQ_RECEIPT", "receipt", NULL},
    {"TQ_UID", "uid", NULL},
    {"TQ_GID", "gid", NULL},
};

bool statuses_parse(const char *text, Statuses *statuses) {
    Span rest = span_of(text);
    do {
        int first, last;
        text_skip_spaces(&rest);
        if (!text_take_number(&rest, &first))
            return false;
        last = first;
        if (text_take(&rest, '-') && !text_take_number(&rest, &last))
            return false;
        if (first < 1 || last < first || last >= (int)COUNT_OF(statuses->has))
            return false;
        while (first <= last)
            statuses->has[first++] = true;
    } while (text_take(&rest, ','));
    return rest.length == 0;
}

void job_free(Job *job) {
    strings_free(&job->argv);
    strings_free(&job->environment);
    strings_free(&job->mailer);
    free(job->folder);
    free(job->input);
    free(job->line);
    free(job->mail_header);
}

void job_set_input(Job *job, Span input) {
    job->input = memcpy(must(malloc(input.length + 1)), input.bytes, input.length);
    job->input_length = input.length;
}

static void add_variable(Job *job, const Variable *variable, const TqMessage *event) {
    Span value = message_json(event, variable->field);
    if (value.length == 0 && !variable->fallback)
        return;
    if (value.length == 0)
        value = span_of(variable->fallback);
    else if (*value.bytes == '"')
        value = message_text(event, variable->field);
    else if (*value.bytes == 't' || *value.bytes == 'f')
        value = *value.bytes == 't' ? SPAN("1") : SPAN("0");
    strings_addf(&job->environment, "%s=%.*s", variable->name, (int)value.length, value.bytes);
}

void job_inherit_environment(Job *job, const TqMessage *event,
                             bool (*skips)(const char *variable)) {
    for (const Variable *variable = variables; variable < END_OF(variables); variable++) {
        unsetenv(variable->name);
        add_variable(job, variable, event);
    }
    for (char **variable = environ; *variable; variable++)
        if (!skips || !skips(*variable))
            strings_add(&job->environment, *variable);
}

/* The process group keeps a Ctrl-C, or a signal to the worker's group, from ending the jobs that
 * the worker means to let finish. */
static void set_attributes(posix_spawnattr_t *attributes) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

/* Returns 0 or an errno. */
static int set_actions(posix_spawn_file_actions_t *actions, const Job *job, const int fds[3]) {
    int error = job->folder ? posix_spawn_file_actions_addchdir_np(actions, job->folder) : 0;
    for (int fd = 0; fd <= STDERR_FILENO && !error; fd++)
        error = posix_spawn_file_actions_adddup2(actions, fds[fd], fd);
    return error ? error : posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
}

/* posix_spawnp() takes the PATH to search, and the umask, only from its caller. */
static int spawn_in_context(const Job *job, const posix_spawn_file_actions_t *actions, pid_t *pid) {
    posix_spawnattr_t attributes;
    set_attributes(&attributes);
    char **own_environment = environ;
    mode_t own_umask = job->has_umask ? umask(job->umask) : 0;
    environ = job->environment.items;
    int error =
        posix_spawnp(pid, job->argv.items[0], actions, &attributes, job->argv.items, environ);
    environ = own_environment;
    if (job->has_umask)
        umask(own_umask);
    posix_spawnattr_destroy(&attributes);
    return error;
}

pid_t job_spawn(const Job *job, const int fds[3], Problem *problem) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t pid = 0;
    int error = set_actions(&actions, job, fds);
    if (!error)
        error = spawn_in_context(job, &actions, &pid);
    posix_spawn_file_actions_destroy(&actions);
    if (!error)
        return pid;
    if (job->folder && access(job->folder, X_OK) != 0)
        problem_set(problem, "cannot enter the folder %s: %m", job->folder);
    else
        problem_set(problem, "cannot run the command: %s", strerror(error));
    return 0;
}
