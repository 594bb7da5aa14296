#include "tqctl/cron/launch.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "calendar/text.h"
#include "tqctl/cron/assignment.h"
#include "tqctl/cron/boot.h"
#include "tqctl/cron/mail.h"
#include "tqctl/output/times.h"
#include "tqctl/worker/stored.h"

/* Debian's home for the users who have none. */
#define NO_HOME "/nonexistent"

bool is_stored_variable(const char *variable) {
    static const char *const starts[] = {"PATH=", "TZ=", "LANG=", "LANGUAGE=", "LC_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts_with(span_of(variable), span_of(starts[i])))
            return true;
    return false;
}

static void put_stored_variables(Job *job, const TqMessage *stored) {
    for (const TqMessage *item = tq_message_first(stored, "env"); item;
         item = tq_message_next(item))
        environment_put(&job->environment, message_text(item, NULL).bytes);
}

static void prepare_command(Job *job, const TqMessage *stored, const TqMessage *event) {
    for (const TqMessage *word = tq_message_first(stored, "argv"); word;
         word = tq_message_next(word))
        strings_add(&job->argv, message_text(word, NULL).bytes);
    /* What the caller had unset must not come from the runner instead. */
    job_inherit_environment(job, event, is_stored_variable);
    const char *folder = tq_message_get_string(stored, "folder", NULL);
    if (folder) {
        job->folder = must(strdup(folder));
        environment_set(&job->environment, "PWD", folder);
    }
    put_stored_variables(job, stored);
    job->has_umask = tq_message_get(stored, "umask");
    job->umask = message_number(stored, "umask") & 0777;
    statuses_parse(message_text(stored, "fail_on").bytes, &job->fails_on);
}

/* Cron gets these files through pam_env, which allows "export" and ends a line at a #. */
static void put_system_variables(Job *job, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *line = NULL, *assignment;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        Span rest = text_trim((Span){line, strcspn(line, "#")});
        if (span_starts_with(rest, SPAN("export ")))
            text_take_until_space(&rest);
        if (assignment_read(rest, &assignment) == ASSIGNMENT_GOOD) {
            environment_put(&job->environment, assignment);
            free(assignment);
        }
    }
    free(line);
    fclose(file);
}

/* Nothing of the runner's own environment gets in. */
static bool prepare_crontab_line(Job *job, const TqMessage *stored, Problem *problem) {
    const struct passwd *user = getpwuid(geteuid());
    if (!user)
        return problem_set(problem, "user %u is not in the user database", geteuid());
    Strings *environment = &job->environment;
    put_system_variables(job, "/etc/environment");
    put_system_variables(job, "/etc/default/locale");
    environment_set(environment, "SHELL", "/bin/sh");
    environment_set(environment, "PATH", "/usr/bin:/bin");
    environment_set(environment, "HOME", user->pw_dir);
    put_stored_variables(job, stored);
    environment_set(environment, "LOGNAME", user->pw_name);

    strings_add(&job->argv, environment_get(environment, "SHELL"));
    strings_add(&job->argv, "-c");
    strings_add(&job->argv, message_text(stored, "crontab").bytes);
    const char *home = environment_get(environment, "HOME");
    job->folder = must(strdup(strcmp(home, NO_HOME) == 0 ? "/" : home));
    job->merges_output = true;
    job->unlogged = tq_message_get_bool(stored, "unlogged");
    job->mails_failures_only = tq_message_get_bool(stored, "mail_failures_only");
    mail_prepare(job);
    return true;
}

static Verdict prepare(const TqMessage *stored, const TqMessage *event, Job *job,
                       Problem *problem) {
    job->line = stored_command_line(stored);
    Micros due = message_number(event, "due_us");
    if (tq_message_get_bool(stored, "skip_missed") && is_before_boot(due)) {
        problem_set(problem, "skipped: it was due on %s, before the machine started",
                    time_text(due).text);
        return VERDICT_SKIP;
    }
    job_set_input(job, message_text(stored, "input"));
    if (message_number(stored, "timeout_us") > 0)
        job->timeout = message_number(stored, "timeout_us");
    if (tq_message_get(stored, "crontab"))
        return prepare_crontab_line(job, stored, problem) ? VERDICT_ACK : VERDICT_RETRY;
    prepare_command(job, stored, event);
    return VERDICT_ACK;
}

Verdict launch_prepare(const Arguments *arguments, const TqMessage *event, Job *job,
                       Problem *problem) {
    (void)arguments;
    TqMessage *stored = stored_command_read(event);
    Verdict verdict = stored ? prepare(stored, event, job, problem) : VERDICT_FAIL;
    if (!stored)
        problem_set(problem, "its payload is no stored command; `tqctl run` makes those");
    tq_message_free(stored);
    return verdict;
}
