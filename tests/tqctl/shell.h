/* Runs tqctl as a user does, from a shell. Each test has a folder to work in and a private socket,
 * which is in $TQD_SOCKET. Scripts end at their first failing command. */
#pragma once

#include "support/support.h"

/* The test's daemon, which is started by the first call. */
Tqd *test_daemon(void);
char *work_path(const char *name);

/* In a process group of its own. */
Process *shell_start(const char *script);
Process *shell_as(const Identity *user, const char *script);
/* Requires success, and returns the output without its final newline. */
char *shell(const char *script);
/* Requires this exit status, and this text in the error output. */
Process *shell_fails(const char *script, int status, const char *message);
Json *shell_json(const char *script);
void await_output(const char *script, const char *expected);

typedef struct Terminal {
    int fd;
    Process *process;
    char *shown; /* all output so far */
} Terminal;

Terminal *terminal_start(const char *script);
void terminal_await(Terminal *terminal, const char *text);
/* Waits for the end, requires this exit status, and returns all that was shown. */
const char *terminal_finish(Terminal *terminal, int status);
const char *on_terminal(const char *script);

#define assert_output(script, expected) ck_assert_str_eq(shell(script), expected)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "found \"%s\"", part)
