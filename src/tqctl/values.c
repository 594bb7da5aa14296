/* The values of options and operands, by their kind. */
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "calendar/duration.h"
#include "tqctl/arguments.h"
#include "tqctl/clock.h"
#include "tqctl/when.h"

#define NUMBER_LIMIT (INT64_C(1) << 53)

OptionId option_among(const Arguments *arguments, OptionSet set) {
    OptionId found = OPTION_END;
    for (OptionId id = 0; id < OPTION_END; id++) {
        if (!option_set_has(set, id) || !has_option(arguments, id))
            continue;
        if (found != OPTION_END)
            fail(STATUS_USAGE, "--%s and --%s cannot be used together", options[found].name,
                 options[id].name);
        found = id;
    }
    return found;
}

bool number_parse(const char *text, int64_t *number) {
    *number = strtoll(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")] && *number < NUMBER_LIMIT;
}

int64_t option_number(const Arguments *arguments, OptionId option, int64_t fallback) {
    const char *text = arguments->values[option];
    int64_t number = fallback;
    if (text && !(number_parse(text, &number) && number > 0))
        fail(STATUS_USAGE, "--%s must be a whole number from 1, not \"%s\"", options[option].name,
             text);
    return number;
}

Micros option_duration(const Arguments *arguments, OptionId option, Micros fallback) {
    const char *text = arguments->values[option];
    Micros length = fallback;
    Problem problem;
    if (text && !duration_parse(span_of(text), &length, &problem))
        fail(STATUS_USAGE, "--%s: %s", options[option].name, problem.text);
    return length;
}

const Zone *option_zone(const Arguments *arguments) {
    const Zone *zone = clock_zone(arguments->values[OPTION_TZ]);
    if (zone_is_missing(zone))
        fail(STATUS_USAGE, "your time zone, %s, cannot be read; mend TZ or give --tz",
             getenv("TZ") ? getenv("TZ") : "/etc/localtime");
    return zone;
}

Micros option_time(const Arguments *arguments, OptionId option) {
    Micros time;
    Problem problem;
    if (!when_parse(arguments->values[option], option_zone(arguments), clock_wall(), &time,
                    &problem))
        fail(STATUS_USAGE, "--%s: %s", options[option].name, problem.text);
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

OptionId option_owner(const Arguments *arguments, int64_t *number) {
    OptionId option = option_among(arguments, WITH(GROUP) | WITH(UID));
    if (option != OPTION_END)
        *number = (option == OPTION_GROUP ? group_number : user_number)(arguments->values[option]);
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
