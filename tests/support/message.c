#include "support/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *quoted_va(const char *format, va_list arguments) {
    char *converted = strdup(format);
    REQUIRE(converted, "out of memory");
    for (char *quote = converted; (quote = strchr(quote, '\''));)
        *quote = '"';
    char *text;
    REQUIRE(vasprintf(&text, converted, arguments) >= 0, "out of memory");
    free(converted);
    suite_defer(free, text);
    return text;
}

char *quoted(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = quoted_va(format, arguments);
    va_end(arguments);
    return text;
}

static void release(void *value) {
    json_object_put(value);
}

static Json *parse_with(const char *text, int flags) {
    json_tokener *tokener = json_tokener_new_ex(128);
    REQUIRE(tokener, "out of memory");
    json_tokener_set_flags(tokener, flags);
    Json *value = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
    REQUIRE(json_tokener_get_error(tokener) == json_tokener_success, "not JSON: %.2000s", text);
    json_tokener_free(tokener);
    return value;
}

/* The strict mode of json-c 0.18 rejects all but ASCII, so it judges a copy without the rest. */
static void require_strict(const char *text) {
    char *ascii = strdup(text);
    REQUIRE(ascii, "out of memory");
    for (char *at = ascii; *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    json_object_put(parse_with(ascii, JSON_TOKENER_STRICT));
    free(ascii);
}

Json *parse_json(const char *text) {
    require_strict(text);
    Json *value = parse_with(text, JSON_TOKENER_VALIDATE_UTF8);
    suite_defer(release, value);
    return value;
}

const char *json_text(Json *value) {
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

Json *field_at(Json *value, const char *path) {
    while (value && *path) {
        char step[64];
        int size = (int)strcspn(path, ".");
        snprintf(step, sizeof step, "%.*s", size, path);
        value = json_object_is_type(value, json_type_array)
                    ? json_object_array_get_idx(value, strtoul(step, NULL, 10))
                    : json_object_object_get(value, step);
        path += size + (path[size] == '.');
    }
    return value;
}

static Json *field_of_type(Json *value, const char *path, json_type type) {
    Json *field = field_at(value, path);
    REQUIRE(json_object_is_type(field, type), "no %s \"%s\" in %.2000s", json_type_to_name(type),
            path, json_text(value));
    return field;
}

int64_t field_int(Json *value, const char *path) {
    return json_object_get_int64(field_of_type(value, path, json_type_int));
}

const char *field_text(Json *value, const char *path) {
    return json_object_get_string(field_of_type(value, path, json_type_string));
}

int field_length(Json *value, const char *path) {
    return (int)json_object_array_length(field_of_type(value, path, json_type_array));
}

static bool matches(Json *value, Json *pattern) {
    if (json_object_get_type(value) != json_object_get_type(pattern))
        return false;
    if (json_object_is_type(pattern, json_type_object)) {
        json_object_iter member;
        json_object_object_foreachC(pattern, member) {
            if (!matches(json_object_object_get(value, member.key), member.val))
                return false;
        }
        return true;
    }
    if (!json_object_is_type(pattern, json_type_array))
        return json_object_equal(value, pattern);
    size_t length = json_object_array_length(pattern);
    for (size_t i = 0; i < length; i++)
        if (!matches(json_object_array_get_idx(value, i), json_object_array_get_idx(pattern, i)))
            return false;
    return json_object_array_length(value) == length;
}

Json *assert_json_at(const char *file, int line, Json *value, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *expected = quoted_va(pattern, arguments);
    va_end(arguments);
    REQUIRE(matches(value, parse_json(expected)), "%s:%d: expected %.1000s, got %.2000s",
            basename(file), line, expected, json_text(value));
    return value;
}
