/* Registers and runs Check tests. Each test runs in a process of its own. Each source file is a
 * Check test case, so CK_RUN_CASE=framing runs the tests of framing.c. */
#pragma once

#include <check.h>
#include <stdbool.h>
#include <stdint.h>

#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* How long anything that should happen may take, on a machine that is busy with other work. */
enum {
    PATIENCE_MS = 30000
};

#define TEST(name) DEFINE_TEST(name, 1, false)
/* One test for each element of an array, whose position is `_i`. */
#define TEST_EACH(name, array) DEFINE_TEST(name, LENGTH_OF(array), false)
/* Left out, with a notice, unless the suite runs as root. */
#define TEST_AS_ROOT(name) DEFINE_TEST(name, 1, true)

#define DEFINE_TEST(name, count, needs_root)                                                       \
    static void name(int _i);                                                                      \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        suite_register(&test, count, needs_root);                                                  \
    }                                                                                              \
    static void name(int _i __attribute__((unused)))

/* Like ck_assert_msg, but free when it holds: Check records each assertion that passes in a file.
 */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg(__VA_ARGS__);                                                             \
    } while (0)

/* Polls until the condition holds, and fails the test if it never does. */
#define AWAIT(condition)                                                                           \
    for (int64_t await_start = elapsed_us(); !(condition);)                                        \
    suite_await_step(await_start, #condition)

void suite_register(const TTest *test, int count, bool needs_root);
void suite_await_step(int64_t start_us, const char *condition);

/* Runs the registered tests and returns an exit status. A program that has no main gets one that
 * calls this. A test may take two minutes, times CK_TIMEOUT_MULTIPLIER. */
int suite_run(void);
int suite_run_with_timeout(int seconds);

/* Calls `action` when the test has passed, the latest first. */
void suite_defer(void (*action)(void *), void *argument);

/* Zeroed memory and formatted text that last until the test ends. */
void *suite_alloc(size_t size);
char *text_format(const char *format, ...) PRINTF_LIKE(1);
char *text_repeat(const char *piece, size_t times);

int64_t elapsed_us(void);
int64_t wall_us(void);
void sleep_ms(int milliseconds);
