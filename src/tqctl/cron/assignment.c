#include "tqctl/cron/assignment.h"

#include "calendar/text.h"
#include "tqctl/worker/strings.h"

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

static bool is_in_name(char c) {
    return c != '=' && c != ' ' && c != '\t';
}

static bool take_quoted(Span *rest, Span *inside) {
    char quote = *text_take_bytes(rest, 1).bytes;
    const char *end = memchr(rest->bytes, quote, rest->length);
    if (!end)
        return false;
    *inside = text_take_bytes(rest, end - rest->bytes);
    return text_take(rest, quote);
}

AssignmentForm assignment_read(Span line, char **assignment) {
    Span rest = text_trim(line), name;
    if (!is_quote(text_peek(rest)))
        name = text_take_while(&rest, is_in_name);
    else if (!take_quoted(&rest, &name) || memchr(name.bytes, '=', name.length))
        return ASSIGNMENT_NONE;
    text_skip_spaces(&rest);
    if (name.length == 0 || !text_take(&rest, '='))
        return ASSIGNMENT_NONE;
    text_skip_spaces(&rest);
    Span value = rest;
    if (is_quote(text_peek(rest)) && !(take_quoted(&rest, &value) && rest.length == 0))
        return ASSIGNMENT_BAD_QUOTES;
    *assignment =
        string_format("%.*s=%.*s", (int)name.length, name.bytes, (int)value.length, value.bytes);
    return ASSIGNMENT_GOOD;
}
