/* A command's arguments or its environment, in the form that exec takes. */
#pragma once

#include "tqctl/output/report.h"

/* Copies of its own, followed by NULL once there is any. All zeros is empty. */
typedef struct Strings {
    char **items;
    size_t count;
} Strings;

void strings_add(Strings *strings, const char *text);
void strings_addf(Strings *strings, const char *format, ...) PRINTF_FORMAT(2);
void strings_free(Strings *strings);

/* For strings of the form "NAME=value". A variable that is set again keeps its place. */
void environment_put(Strings *environment, const char *assignment);
void environment_set(Strings *environment, const char *name, const char *value);
/* NULL if it is not set. */
const char *environment_get(const Strings *environment, const char *name);

/* A formatted text that the caller frees. */
char *string_format(const char *format, ...) PRINTF_FORMAT(1);
