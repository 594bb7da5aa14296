/* Messages for the operator: to the journal if that is where stderr goes, else to stderr. */
#pragma once

#include <stdbool.h>
#include <syslog.h>

void log_open(void);

/* `level` is one of syslog's. Each level is rate-limited by itself, as clients can cause messages.
 */
void log_message(int level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* False, for `return LOG_FAILURE(...)`. */
#define LOG_FAILURE(...) (log_message(LOG_ERR, __VA_ARGS__), false)
