#include "support/suite.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/files.h"

enum {
    TEST_TIMEOUT_S = 120
};

typedef struct Deferred {
    struct Deferred *next;
    void (*action)(void *);
    void *argument;
} Deferred;

typedef struct Case {
    char name[64];
    TCase *tests;
} Case;

static Case cases[256];
static int case_count;
static Deferred *deferred;
static Suite *suite;

void suite_defer(void (*action)(void *), void *argument) {
    Deferred *entry = malloc(sizeof *entry);
    REQUIRE(entry, "out of memory");
    *entry = (Deferred){deferred, action, argument};
    deferred = entry;
}

static void run_deferred(void) {
    while (deferred) {
        Deferred entry = *deferred;
        free(deferred);
        deferred = entry.next;
        entry.action(entry.argument);
    }
}

/* Constructors run file by file, so a new file name means a new case. */
static TCase *case_of(const char *path) {
    char name[sizeof cases[0].name];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(basename(path), "."), basename(path));
    if (case_count > 0 && strcmp(name, cases[case_count - 1].name) == 0)
        return cases[case_count - 1].tests;
    if (case_count == LENGTH_OF(cases))
        abort();
    Case *added = &cases[case_count++];
    added->tests = tcase_create(memcpy(added->name, name, sizeof name));
    tcase_add_checked_fixture(added->tests, NULL, run_deferred);
    suite_add_tcase(suite, added->tests);
    return added->tests;
}

void suite_register(const TTest *test, int count, bool needs_root) {
    if (!suite)
        suite = suite_create(program_invocation_short_name);
    if (needs_root && geteuid() != 0)
        fprintf(stderr, "Left out because it needs root: %s\n", test->name);
    else
        tcase_add_loop_test(case_of(test->file), test, 0, count);
}

int suite_run(void) {
    return suite_run_with_timeout(TEST_TIMEOUT_S);
}

int suite_run_with_timeout(int seconds) {
    for (int i = 0; i < case_count; i++)
        tcase_set_timeout(cases[i].tests, seconds);
    signal(SIGPIPE, SIG_IGN);
    check_set_max_msg_size(1 << 16);
    temp_root_create();
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    temp_root_remove();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

void suite_await_step(int64_t start_us, const char *condition) {
    REQUIRE(elapsed_us() - start_us < PATIENCE_MS * 1000LL, "never came true: %s", condition);
    sleep_ms(2);
}

void *suite_alloc(size_t size) {
    void *memory = calloc(1, size);
    REQUIRE(memory, "out of memory");
    suite_defer(free, memory);
    return memory;
}

char *text_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    REQUIRE(size >= 0, "out of memory");
    suite_defer(free, text);
    return text;
}

char *text_repeat(const char *piece, size_t times) {
    char *text = suite_alloc(strlen(piece) * times + 1);
    for (char *end = text; times > 0; times--)
        end = stpcpy(end, piece);
    return text;
}

static int64_t clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

int64_t elapsed_us(void) {
    return clock_us(CLOCK_BOOTTIME);
}

int64_t wall_us(void) {
    return clock_us(CLOCK_REALTIME);
}

void sleep_ms(int milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}
