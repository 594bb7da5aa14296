#include "tqctl/worker/strings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list list) {
    char *text;
    return must(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *string_format(const char *format, ...) {
    va_list list;
    va_start(list, format);
    char *text = format_list(format, list);
    va_end(list);
    return text;
}

static void adopt(Strings *strings, char *text) {
    if (!strings->items)
        strings->items = array_grow(NULL, 0, sizeof(char *));
    strings->items = array_grow(strings->items, strings->count + 1, sizeof(char *));
    strings->items[strings->count++] = text;
    strings->items[strings->count] = NULL;
}

void strings_add(Strings *strings, const char *text) {
    adopt(strings, must(strdup(text)));
}

void strings_addf(Strings *strings, const char *format, ...) {
    va_list list;
    va_start(list, format);
    adopt(strings, format_list(format, list));
    va_end(list);
}

void strings_free(Strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (Strings){0};
}

/* `name` ends at a NUL or an equals sign. */
static char **find_variable(const Strings *environment, const char *name) {
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < environment->count; i++)
        if (strncmp(environment->items[i], name, length) == 0 &&
            environment->items[i][length] == '=')
            return &environment->items[i];
    return NULL;
}

static void adopt_variable(Strings *environment, char *assignment) {
    char **place = find_variable(environment, assignment);
    if (place) {
        free(*place);
        *place = assignment;
    } else {
        adopt(environment, assignment);
    }
}

void environment_put(Strings *environment, const char *assignment) {
    adopt_variable(environment, must(strdup(assignment)));
}

void environment_set(Strings *environment, const char *name, const char *value) {
    adopt_variable(environment, string_format("%s=%s", name, value));
}

const char *environment_get(const Strings *environment, const char *name) {
    char **place = find_variable(environment, name);
    return place ? *place + strlen(name) + 1 : NULL;
}
