/* The values of options and operands, by their kind. */
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "calendar/duration.h"
#include "calendar/when.h"
#include "tqctl/common/arguments.h"
#include "tqctl/output/times.h"

#define NUMBER_LIMIT (INT64_C(1) << 53)

const Option *option_among(const Arguments *arguments, OptionList list) {
    const Option *found = NULL;
    for (; *list; list++) {
        if (!has_option(arguments, *list))
            continue;
        if (found)
            fail(STATUS_USAGE, "--%s and --%s cannot be used together", found->name, (*list)->name);
        found = *list;
    }
    return found;
}

bool number_parse(const char *text, int64_t *number) {
    *number = strtoll(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")] && *number < NUMBER_LIMIT;
}

int64_t option_number(const Arguments *arguments, const Option *option, int64_t fallback) {
    const char *text = option_text(arguments, option);
    int64_t number = fallback;
    if (text && !(number_parse(text, &number) && number > 0))
        fail(STATUS_USAGE, "--%s must be a whole number from 1, not \"%s\"", option->name, text);
    return number;
}

Micros option_duration(const Arguments *arguments, const Option *option, Micros fallback) {
    const char *text = option_text(arguments, option);
    Micros length = fallback;
    Problem problem;
    if (text && !duration_parse(span_of(text), &length, &problem))
        fail(STATUS_USAGE, "--%s: %s", option->name, problem.text);
    return length;
}

const Zone *option_zone(const Arguments *arguments) {
    const Zone *zone = caller_zone(option_text(arguments, &tz_option));
    if (zone_is_missing(zone))
        fail(STATUS_USAGE, "your time zone, %s, cannot be read; mend TZ or give --tz",
             getenv("TZ") ? getenv("TZ") : "/etc/localtime");
    return zone;
}

Micros option_time(const Arguments *arguments, const Option *option) {
    Micros time;
    Problem problem;
    if (!when_parse(option_text(arguments, option), option_zone(arguments), clock_wall(), &time,
                    &problem))
        fail(STATUS_USAGE, "--%s: %s", option->name, problem.text);
    return time;
}

static int64_t group_number(const char *name) {
    int64_t number;
    if (number_parse(name, &number))
        return number;
    const struct group *group = getgrnam(name);
    if (!group)
        fail(STATUS_USAGE, "--group: there is no group \"%s\"", name);
    return group->gr_gid;
}

static int64_t user_number(const char *name) {
    int64_t number;
    if (number_parse(name, &number))
        return number;
    const struct passwd *user = getpwnam(name);
    if (!user)
        fail(STATUS_USAGE, "--uid: there is no user \"%s\"", name);
    return user->pw_uid;
}

const Option *option_owner(const Arguments *arguments, int64_t *number) {
    const Option *option = option_among(arguments, OPTIONS(&group_option, &uid_option));
    if (option != NULL)
        *number =
            (option == &group_option ? group_number : user_number)(option_text(arguments, option));
    return option;
}

char *operands_joined(const Arguments *arguments) {
    Buffer text = {0};
    for (size_t i = 0; i < arguments->operand_count; i++) {
        buffer_append(&text, i ? SPAN(" ") : SPAN(""));
        buffer_append(&text, span_of(arguments->operands[i]));
    }
    buffer_append(&text, SPAN("\0"));
    return must(text.failed ? NULL : text.memory);
}

Micros operands_duration(const Arguments *arguments) {
    char *text = operands_joined(arguments);
    Micros length;
    Problem problem;
    if (!duration_parse(span_of(text), &length, &problem))
        fail(STATUS_USAGE, "%s: %s", arguments->command->name, problem.text);
    free(text);
    return length;
}
