/* One line of progress on standard error. It is drawn only on a terminal, by a foreground job. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool progress_is_wanted(void);

/* A bar filled to `fraction`, or none if that is negative, and then the caption. */
void progress_draw(double fraction, const char *caption);

/* For each step of a long loop: it draws only now and then. A total of 0 is unknown. */
void progress_count(const char *verb, size_t done, size_t total);

void progress_clear(void);
