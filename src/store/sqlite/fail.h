/*
 * The child has one way to handle an error: it tells the daemon why, and exits without touching the
 * files again. Its successor recovers as after a crash, so there is no second, rarely run path that
 * repairs a half-done commit. No function of the child returns an error.
 */
#pragma once

#include <stdnoreturn.h>

#include "store/store.h"

/* Names the folder in the messages. */
void fail_set_folder(const char *folder);

noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads "cannot ACTION", with the text of the errno value `error`. */
noreturn void fail_to(const char *action, int error);

/* Adds what the operator can do about it. */
noreturn void fail_damaged(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The store doesn't exist yet, and the disk has no space to make it. */
noreturn void fail_to_create(void);

/* realloc that fails the child instead of returning NULL. */
void *must_resize(void *memory, size_t size) __attribute__((returns_nonnull));
