#include "tqctl/worker/job.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Returns 0 or an errno. */
static int check_executable(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

static bool is_in_path(const char *program) {
    const char *folders = getenv("PATH");
    if (!folders)
        folders = "/bin:/usr/bin"; /* as posix_spawnp() does */
    for (;;) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folders, length ? "/" : "", program);
        if (check_executable(path) == 0)
            return true;
        if (!folders[length])
            return false;
        folders += length + 1;
    }
}

void job_check_program(const char *program) {
    bool has_path = strchr(program, '/');
    int error = has_path ? check_executable(program) : 0;
    if (error || !(has_path || is_in_path(program)))
        fail(STATUS_USAGE, "cannot run \"%s\": %s%s", program,
             error ? strerror(error) : "command not found",
             strchr(program, ' ') ? "; there is no shell, so use: sh -c '...'" : "");
}

/* Returns "NAME=value", or NULL if the variable is left out. */
static char *variable_text(const Variable *variable, const TqMessage *event) {
    Span value = message_json(event, variable->field);
    if (value.length == 0 && !variable->fallback)
        return NULL;
    if (value.length == 0)
        value = span_of(variable->fallback);
    else if (*value.bytes == '"')
        value = message_text(event, variable->field);
    else if (*value.bytes == 't' || *value.bytes == 'f')
        value = *value.bytes == 't' ? SPAN("1") : SPAN("0");
    char *text;
    int length = asprintf(&text, "%s=%.*s", variable->name, (int)value.length, value.bytes);
    return must(length < 0 ? NULL : text);
}

/* Not setenv(), which never frees a value: a worker runs for months. The first `*own` strings are
 * the caller's to free, with the array. */
static char **make_environment(const TqMessage *event, size_t *own) {
    size_t inherited = 0;
    for (const Variable *variable = variables; variable < END_OF(variables); variable++)
        unsetenv(variable->name);
    while (environ[inherited])
        inherited++;
    char **environment = must(calloc(COUNT_OF(variables) + inherited + 1, sizeof(char *)));
    *own = 0;
    for (const Variable *variable = variables; variable < END_OF(variables); variable++) {
        environment[*own] = variable_text(variable, event);
        *own += environment[*own] != NULL;
    }
    memcpy(environment + *own, environ, inherited * sizeof(char *));
    return environment;
}

/* A file in memory, not a pipe: it never makes the worker wait for a command that reads late, or
 * not at all. Returns a descriptor or a negative errno. */
static int open_payload(Span payload) {
    int fd = memfd_create("tq-data", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    ssize_t written = pwrite(fd, payload.bytes, payload.length, 0);
    if (written == (ssize_t)payload.length)
        return fd;
    int error = written < 0 ? errno : ENOSPC;
    close(fd);
    return -error;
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

static pid_t spawn(char **command, char **environment, int input) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    set_attributes(&attributes);
    posix_spawn_file_actions_init(&actions);
    pid_t pid = 0;
    int error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (!error)
        error = posix_spawnp(&pid, command[0], &actions, &attributes, command, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error ? -error : pid;
}

pid_t job_start(char **command, const TqMessage *event) {
    int input = open_payload(message_payload(event));
    if (input < 0)
        return input;
    size_t own;
    char **environment = make_environment(event, &own);
    pid_t pid = spawn(command, environment, input);
    while (own > 0)
        free(environment[--own]);
    free(environment);
    close(input);
    return pid;
}
