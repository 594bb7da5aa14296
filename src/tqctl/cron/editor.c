#include "tqctl/cron/editor.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tqctl/worker/strings.h"

/* A shell reads the variables, since they may hold options. The path is only ever an argument. */
#define EDIT_SCRIPT                                                                                \
    "eval exec \"${VISUAL:-${EDITOR:-$(command -v sensible-editor || echo vi)}}\" '\"$1\"'"

char *draft_create(const char *text) {
    const char *temporary = getenv("TMPDIR");
    /* A folder, since an editor may put a new file, with other rights, in the old one's place. */
    char *folder = string_format("%s/tqctl.XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        fail(STATUS_FAILED, "cannot make the folder %s: %m", folder);
    char *path = string_format("%s/crontab", folder);
    FILE *file = fopen(path, "we");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        fail(STATUS_FAILED, "cannot write %s: %m", path);
    free(folder);
    return path;
}

bool draft_edit(const char *path) {
    char *words[] = {"sh", "-c", EDIT_SCRIPT, "sh", (char *)path, NULL};
    pid_t pid;
    int status = -1;
    if (posix_spawn(&pid, "/bin/sh", NULL, NULL, words, environ) != 0)
        return false;
    /* A Ctrl-C in the editor is for the editor alone. */
    sighandler_t interrupt = signal(SIGINT, SIG_IGN), quit = signal(SIGQUIT, SIG_IGN);
    waitpid(pid, &status, 0);
    signal(SIGINT, interrupt);
    signal(SIGQUIT, quit);
    return status == 0;
}

void draft_discard(char *path) {
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
    free(path);
}

bool user_agrees(const char *question) {
    char answer[64];
    if (!isatty(STDIN_FILENO))
        return false;
    fprintf(stderr, "%s [y/n] ", question);
    fflush(stderr);
    return fgets(answer, sizeof answer, stdin) && (*answer == 'y' || *answer == 'Y');
}
