/* The examples, and the library as a linker sees it. */
#include <stdlib.h>

#include "harness.h"

static const struct {
    const char *program; /* with a slash, it is in the source tree */
    const char *output;
} examples[] = {
    {"proto/examples/timer.sh", ",\"data\":{\"cups\":2}}\n"},
    {"example-sd-event", "tick 1\ntick 2\ntick 3\n"},
    {"example-manual", "tick\njob: water the plants\n"},
    {"example-cxx", "from C++\n"},
};

static Process *run_example(int index, const char *socket) {
    const char *program = examples[index].program;
    return process_run(.argv = STRINGS(strchr(program, '/') ? source_path(program) : program),
                       .env = STRINGS(text_format("TQD_SOCKET=%s", socket)));
}

TEST_EACH(an_example_does_its_job_and_leaves_nothing, examples) {
    Tqd *tqd = tqd_start();
    Process *example = run_example(_i, tqd->socket);
    ck_assert_msg(example->status == 0, "%s: %s", examples[_i].program, example->err);
    assert_contains(example->out, examples[_i].output);

    Client *observer = client_connect(tqd);
    AWAIT(field_int(client_ok(observer, "{'op':'stats'}"), "timers") == 0);
}

TEST_EACH(an_example_fails_without_a_daemon, examples) {
    ck_assert_int_eq(run_example(_i, temp_path("absent"))->status, 1);
}

static const char *shell_output(const char *script) {
    Process *shell = process_run(.argv = STRINGS("sh", "-ec", script),
                                 .env = STRINGS("source=" SOURCE_DIR, "build=" BUILD_DIR));
    ck_assert_msg(shell->status == 0, "%s", shell->err);
    return shell->out;
}

#define EACH_NAME "grep -o '\\<tq_[a-z_]*' | sort -u"

TEST(header_version_script_and_manual_name_the_same_functions) {
    const char *declared =
        shell_output("grep -o 'tq_[a-z_]*(' \"$source/src/libtq/tq.h\" | " EACH_NAME);
    assert_contains(declared, "tq_connect\n");
    ck_assert_str_eq(shell_output("<\"$source/src/libtq/libtq.sym\" " EACH_NAME), declared);
    ck_assert_str_eq(shell_output("grep '^.It Ft' \"$source/man/libtq.3\" | " EACH_NAME), declared);
}

/* These objects are what the static archive is made of, when one is built. */
#define SYMBOLS(option)                                                                            \
    "find \"$build/src\" -name 'libtq_la-*.o' -exec nm -j " option " {} + | sort -u"

TEST(every_global_name_has_the_prefix) {
    char *names = text_format("%s", shell_output(SYMBOLS("--extern-only --defined-only")));
    assert_contains(names, "tq_buffer_grow\n");
    for (char *name = strtok(names, "\n"); name; name = strtok(NULL, "\n"))
        if (!strchr(name, '.')) /* the compiler's own, such as __x86.get_pc_thunk.ax */
            ck_assert_msg(strncmp(name, "tq_", 3) == 0, "%s needs a line in prefix.h", name);
}

TEST(nothing_is_linked_that_exits_or_prints) {
    const char *used = text_format("\n%s", shell_output(SYMBOLS("--undefined-only")));
    assert_contains(used, "\nsend\n");
    for (const char *const *name = STRINGS("exit", "_exit", "abort", "__assert_fail", "stdout",
                                           "stderr", "printf", "puts", "perror", "write");
         *name; name++)
        ck_assert_msg(!strstr(used, text_format("\n%s\n", *name)), "libtq uses %s", *name);
}
