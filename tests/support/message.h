/* Reads and matches messages. In a format, but not in its arguments, ' stands for ". */
#pragma once

#include <json.h>
#include <stdarg.h>
#include <string.h>

#include "support/suite.h"

typedef json_object Json;

char *quoted(const char *format, ...) PRINTF_LIKE(1);
char *quoted_va(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

Json *parse_json(const char *text);
const char *json_text(Json *value);

/* A path is a member's name, or several steps such as "timers.0.id". All but field_at fail the
 * test if the value is absent or of another type. */
Json *field_at(Json *value, const char *path);
int64_t field_int(Json *value, const char *path);
const char *field_text(Json *value, const char *path);
int field_length(Json *value, const char *path);

/* Requires what the pattern has: objects may have more members, and null means absent.
 * Returns `value`. */
#define assert_json(...) assert_json_at(__FILE__, __LINE__, __VA_ARGS__)
Json *assert_json_at(const char *file, int line, Json *value, const char *pattern, ...)
    PRINTF_LIKE(4);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_ = (text), *part_ = (part);                                              \
        ck_assert_msg(strstr(whole_, part_), "no \"%.500s\" in: %.2000s", part_, whole_);          \
    } while (0)
