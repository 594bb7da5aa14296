#include "store/sqlite/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "store/child.h"
#include "store/sqlite/names.h"
#include "store/sqlite/reserve.h"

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

bool error_means_no_space(int error) {
    return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

void fail_on_file(const char *verb, const char *name, int error) {
    if (error_means_no_space(error)) {
        bool was_drafting = unlink(DRAFT_NAME) == 0;
        /* A store that doesn't exist yet has nothing to load, so the daemon can start without. */
        if (access(DATABASE_NAME, F_OK) < 0)
            leave(STORE_FULL, "cannot be created: the disk is full; free some space");
        if (was_drafting)
            fail("cannot be copied to a new file, and is as it was: the disk is full; free as much "
                 "space "
                 "as " DATABASE_NAME " takes, and start again");
        reserve_release();
    }
    fail("cannot %s %s: %s", verb, name, strerror(error));
}

void fail_damaged(const char *format, ...) {
    char detail[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    unlink(DRAFT_NAME);
    fail("is damaged (%s) and was left untouched; restore the folder from a backup, or move it "
         "aside to start without its timers",
         detail);
}

void *must_have(void *memory) {
    if (!memory)
        fail("is out of memory");
    return memory;
}
