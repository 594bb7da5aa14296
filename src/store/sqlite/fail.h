/*
 * The child has one way to handle an error: it tells the daemon why, and exits without touching the
 * database again. Its successor recovers as after a crash, so there is no second, rarely run path
 * that repairs a half-done commit. No function of the child returns an error.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdnoreturn.h>

/* Names the folder in the messages. */
void fail_set_folder(const char *folder);

/* The message reads "the store in FOLDER ...". */
noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* After a system call that failed with the errno value `error`. */
noreturn void fail_on_file(const char *verb, const char *name, int error);

/* Only for contents that are proven wrong, since it advises giving them up. */
noreturn void fail_damaged(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool error_means_no_space(int error);

/* Fails the child if `memory` is NULL. */
void *must_have(void *memory) __attribute__((returns_nonnull));
