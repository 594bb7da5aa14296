#include "tqctl/shell.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utmp.h>

#define SHOWN_LIMIT (4 * 1024 * 1024)

char *work_path(const char *name) {
    static char *folder;
    if (!folder) {
        folder = temp_dir();
        ck_assert_int_eq(chmod(folder, 0777), 0);
    }
    return text_format("%s/%s", folder, name);
}

Tqd *test_daemon(void) {
    static const char *const environment[] = {"TZ=UTC", NULL};
    static Tqd *tqd;
    if (!tqd)
        tqd = tqd_start(.socket = work_path("tqd.sock"), .env = environment);
    return tqd;
}

static void enter(void *terminal) {
    if ((terminal ? login_tty(*(int *)terminal) : setpgid(0, 0)) != 0 || chdir(work_path("")) != 0)
        _exit(127);
}

static void kill_group(void *argument) {
    Process *process = argument;
    if (!process->ended)
        kill(-process->pid, SIGKILL);
}

static Process *start(const char *script, const Identity *user, int *terminal) {
    Process *process =
        process_start(.argv = STRINGS("bash", "-eo", "pipefail", "-c", script),
                      .env = STRINGS(text_format("TQD_SOCKET=%s", work_path("tqd.sock")), "TZ=UTC",
                                     "TERM=xterm", "LC_ALL=C.UTF-8", "NO_COLOR", "XDG_RUNTIME_DIR",
                                     text_format("BUILD=%s", BUILD_DIR)),
                      .user = user, .prepare = enter, .context = terminal);
    suite_defer(kill_group, process);
    return process;
}

Process *shell_start(const char *script) {
    return start(script, NULL, NULL);
}

/* The build may lie where other users cannot go, so they get a copy. */
Process *shell_as(const Identity *user, const char *script) {
    shell("[ -e tqctl ] || install -m 755 \"$BUILD/tqctl\" tqctl");
    return process_wait(start(text_format("PATH=$PWD:$PATH; %s", script), user, NULL));
}

char *shell(const char *script) {
    Process *process = process_wait(shell_start(script));
    REQUIRE(process->status == 0, "status %d from: %.1000s\n%.2000s", process->status, script,
            process->err);
    int length = (int)strlen(process->out);
    return text_format("%.*s", length - (length && process->out[length - 1] == '\n'), process->out);
}

Process *shell_fails(const char *script, int status, const char *message) {
    Process *process = process_wait(shell_start(script));
    ck_assert_msg(process->status == status, "status %d from: %.1000s\n%.2000s", process->status,
                  script, process->err);
    assert_contains(process->err, message);
    return process;
}

Json *shell_json(const char *script) {
    return parse_json(shell(script));
}

void await_output(const char *script, const char *expected) {
    const char *tolerant = text_format("{ %s; } 2>/dev/null || true", script);
    int64_t deadline = elapsed_us() + PATIENCE_MS * 1000LL;
    for (const char *output; strcmp(output = shell(tolerant), expected) != 0; sleep_ms(10))
        REQUIRE(elapsed_us() < deadline, "%s\ngave \"%.1000s\", not \"%s\"", script, output,
                expected);
}

Terminal *terminal_start(const char *script) {
    Terminal *terminal = suite_alloc(sizeof *terminal);
    int other_end;
    struct winsize size = {.ws_row = 30, .ws_col = 120};
    REQUIRE(openpty(&terminal->fd, &other_end, NULL, NULL, &size) == 0, "openpty: %m");
    fcntl(terminal->fd, F_SETFL, O_NONBLOCK);
    terminal->shown = suite_alloc(SHOWN_LIMIT + 1);
    terminal->process = start(script, NULL, &other_end);
    close(other_end);
    return terminal;
}

static const char *read_shown(Terminal *terminal) {
    size_t used = strlen(terminal->shown);
    for (ssize_t length;
         (length = read(terminal->fd, terminal->shown + used, SHOWN_LIMIT - used)) > 0;)
        used += length;
    return terminal->shown;
}

void terminal_await(Terminal *terminal, const char *text) {
    AWAIT(strstr(read_shown(terminal), text));
}

const char *terminal_finish(Terminal *terminal, int status) {
    AWAIT(read_shown(terminal) && process_has_ended(terminal->process));
    read_shown(terminal);
    close(terminal->fd);
    REQUIRE(terminal->process->status == status, "status %d: %.2000s", terminal->process->status,
            terminal->shown);
    return terminal->shown;
}

const char *on_terminal(const char *script) {
    return terminal_finish(terminal_start(script), 0);
}
