#include "support/tqd.h"

#include <signal.h>
#include <stdlib.h>

#include "support/client.h"
#include "support/files.h"
#include "support/suite.h"

enum {
    MAX_WORDS = 64
};

static size_t append_words(const char **list, size_t count, const char *const *words) {
    for (; words && *words; words++) {
        REQUIRE(count + 1 < MAX_WORDS, "too many words");
        list[count++] = *words;
    }
    return count;
}

/* STRINGS lives only as long as the caller's block. */
static const char *const *keep_words(const char *const *words) {
    const char **copy = suite_alloc(MAX_WORDS * sizeof *copy);
    for (size_t i = append_words(copy, 0, words); i-- > 0;)
        copy[i] = text_format("%s", copy[i]);
    return copy;
}

Tqd *tqd_create(const TqdOptions *options) {
    Tqd *tqd = suite_alloc(sizeof *tqd);
    tqd->options = *options;
    tqd->options.args = keep_words(options->args);
    tqd->options.env = keep_words(options->env);
    tqd->options.wrapper = keep_words(options->wrapper);
    tqd->socket = options->socket ? options->socket : temp_path("tqd.sock");
    tqd->state_dir = options->state_dir ? options->state_dir : temp_path("state");
    return tqd;
}

static void stop_cleanly(Process *process) {
    process_stop(process, SIGTERM);
    REQUIRE(process->status == 0, "tqd ended with status %d:\n%.4000s", process->status,
            process->err);
}

/* A process counts as ended only once the test has seen it end, so an unnoticed crash fails here.
 */
static void stop_with_test(void *argument) {
    Process *process = argument;
    if (!process->ended)
        stop_cleanly(process);
}

Process *tqd_launch(Tqd *tqd) {
    const TqdOptions *options = &tqd->options;
    const char *argv[MAX_WORDS] = {0};
    size_t count = append_words(argv, 0, options->wrapper);
    count = append_words(
        argv, count,
        STRINGS(build_path("tqd"), "--socket", tqd->socket, "--state-dir", tqd->state_dir));
    append_words(argv, count, options->args);
    tqd->process = process_start(.argv = argv, .env = options->env, .prepare = options->prepare,
                                 .context = options->context);
    suite_defer(stop_with_test, tqd->process);
    return tqd->process;
}

static bool answers(const Tqd *tqd) {
    REQUIRE(!process_has_ended(tqd->process), "tqd ended at its start with status %d:\n%.4000s",
            tqd->process->status, tqd->process->err);
    Client *probe = client_try_connect(tqd->socket);
    if (!probe)
        return false;
    client_send(probe, "{'op':'ping'}");
    client_half_close(probe);
    /* Waiting for the end means that the probe no longer counts as a connection. */
    bool answered = client_await_end(probe) > 0;
    client_close(probe);
    return answered;
}

Tqd *tqd_resume(Tqd *tqd) {
    tqd_launch(tqd);
    AWAIT(answers(tqd));
    return tqd;
}

void tqd_stop(Tqd *tqd) {
    stop_cleanly(tqd->process);
}

void tqd_kill(Tqd *tqd) {
    process_stop(tqd->process, SIGKILL);
}

void tqd_restart(Tqd *tqd) {
    tqd_stop(tqd);
    tqd_resume(tqd);
}

pid_t tqd_store_pid(const Tqd *tqd) {
    pid_t pid = tqd->process->pid;
    long child = strtol(file_read(text_format("/proc/%d/task/%d/children", pid, pid)), NULL, 10);
    REQUIRE(child > 0, "tqd has no child");
    return (pid_t)child;
}
