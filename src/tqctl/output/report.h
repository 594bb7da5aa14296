/*
 * How tqctl complains and ends. A command that cannot go on calls fail(), so helpers return only
 * good results. Messages may quote anything: they are made safe for a terminal on the way out.
 */
#pragma once

#include <stddef.h>

#define PRINTF_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define END_OF(array) ((array) + COUNT_OF(array))

typedef enum Status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_NO_DAEMON = 3,
    STATUS_NOT_FOUND = 4,
} Status;

void notice(const char *format, ...) PRINTF_FORMAT(1);
_Noreturn void fail(Status status, const char *format, ...) PRINTF_FORMAT(2);
/* Sets what fail() does first, such as giving the terminal back; NULL for nothing. */
void before_failing(void (*action)(void));

/* Fails if anything written to standard output so far was lost. */
void output_flush(void);

/* Passes on the result of an allocation, or fails if it is NULL. */
void *must(void *memory) __attribute__((returns_nonnull));

/* Makes room for one more item in an array that no other function has grown. */
void *array_grow(void *items, size_t count, size_t item_size);

/* "" or "s", for a noun that follows `count`. */
const char *plural(long long count);
