#include "tqctl/output/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "tqctl/output/progress.h"
#include "tqctl/output/text.h"

static void (*cleanup)(void);

__attribute__((format(printf, 1, 0))) static void report(const char *format, va_list arguments) {
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    progress_clear();
    fputs("tqctl: ", stderr);
    text_print(stderr, span_of(message));
    fputc('\n', stderr);
}

void notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

void before_failing(void (*action)(void)) {
    cleanup = action;
}

void fail(Status status, const char *format, ...) {
    if (cleanup)
        cleanup();
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    fflush(stdout);
    _exit(status);
}

void output_flush(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(STATUS_FAILED, "cannot write the output: %m");
}

void *must(void *memory) {
    if (!memory)
        fail(STATUS_FAILED, "out of memory");
    return memory;
}

void *array_grow(void *items, size_t count, size_t item_size) {
    /* The capacity is the next power of two, so it need not be stored. */
    bool full = (count & (count - 1)) == 0;
    return full ? must(reallocarray(items, count ? 2 * count : 1, item_size)) : items;
}

const char *plural(long long count) {
    return count == 1 ? "" : "s";
}
