/* The lines of a crontab, or of /etc/environment, that set a variable. */
#pragma once

#include "base/span.h"

typedef enum AssignmentForm {
    ASSIGNMENT_NONE, /* the line does not start with a name and an equals sign */
    ASSIGNMENT_GOOD,
    ASSIGNMENT_BAD_QUOTES, /* a quote opens the value, but its match does not end the line */
} AssignmentForm;

/* Reads `name = value`, where either may be in quotes and nothing is expanded. For a good one it
 * sets `*assignment` to "name=value", which the caller frees. */
AssignmentForm assignment_read(Span line, char **assignment);
