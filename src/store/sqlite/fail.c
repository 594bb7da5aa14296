#include "store/sqlite/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/child.h"

static const char *named_folder;

void fail_set_folder(const char *folder) {
    named_folder = folder;
}

static noreturn void leave(StoreHealth health, const char *cause) {
    Problem problem;
    problem_set(&problem, "the store in %.200s %s", named_folder, cause);
    child_exit(health, problem.text);
}

void fail(const char *format, ...) {
    Problem cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    leave(STORE_FAILING, cause.text);
}

void fail_to(const char *action, int error) {
    fail("cannot %s: %s", action, strerror(error));
}

void fail_damaged(const char *format, ...) {
    char detail[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    fail("is damaged (%s) and was left untouched; restore the folder from a backup, or move it "
         "aside to start without its timers",
         detail);
}

void fail_to_create(void) {
    leave(STORE_FULL, "cannot be created: the disk is full; free some space");
}

void *must_resize(void *memory, size_t size) {
    memory = realloc(memory, size);
    if (!memory)
        fail_to("allocate memory", ENOMEM);
    return memory;
}
