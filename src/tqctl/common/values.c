/* The values of options and operands, by their kind. */
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "calendar/cron.h"
#include "calendar/duration.h"
#include "calendar/when.h"
#include "tqctl/common/arguments.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define NEAR_THE_PRESENT (3650 * DAY)
#define DEFAULT_LEASE (30 * MINUTE)
#define SHORTEST_LEASE (10 * MILLISECOND)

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
    return *text && !text[strspn(text, "0123456789")] && *number <= LARGEST_INTEGER;
}

int64_t option_number(const Arguments *arguments, const Option *option, int64_t fallback) {
    const char *text = option_text(arguments, option);
    int64_t number = fallback;
    if (text && !(number_parse(text, &number) && number > 0))
        fail(STATUS_USAGE, "--%s must be a whole number from 1, not \"%s\"", option->name, text);
    return number;
}

/* Tables show a duration as "in 2h" or "every 2h". */
static const char *without_preposition(const char *text) {
    for (const char *words = "in every"; *words;) {
        Span word = words_take(&words);
        if (strncasecmp(text, word.bytes, word.length) == 0 && text[word.length] == ' ')
            return text + word.length + 1;
    }
    return text;
}

static bool is_bare_number(const char *text) {
    return !text[strspn(text, "-.0123456789")];
}

/* A bare negative number is what a script computes for a deadline that has passed. */
static Micros read_duration(const char *text, const char *dashes, const char *source) {
    Micros length;
    Problem problem;
    if (!duration_parse(span_of(without_preposition(text)), &length, &problem))
        fail(STATUS_USAGE, "%s%s: %s", dashes, source, problem.text);
    if (length < 0 && !is_bare_number(text))
        fail(STATUS_USAGE, "%s%s: \"%s\" is negative; for no wait, give 0", dashes, source, text);
    return length;
}

Micros option_duration(const Arguments *arguments, const Option *option, Micros fallback) {
    const char *text = option_text(arguments, option);
    return text ? read_duration(text, "--", option->name) : fallback;
}

Micros option_delay(const Arguments *arguments, const Option *option) {
    const char *text = option_text(arguments, option);
    Micros delay = option_duration(arguments, option, 0);
    if (is_bare_number(text) && llabs(delay - clock_wall()) < NEAR_THE_PRESENT)
        fail(STATUS_USAGE, "--%s: %s looks like a Unix time, not a delay; write --at @%s",
             option->name, text, text);
    return delay;
}

Micros option_lease(const Arguments *arguments) {
    Micros lease = option_duration(arguments, &lease_option, DEFAULT_LEASE);
    if (lease != 0 && lease < SHORTEST_LEASE)
        fail(STATUS_USAGE, "--lease must be at least 10ms, or 0 for no limit");
    return lease;
}

const Zone *option_zone(const Arguments *arguments) {
    const Zone *zone = caller_zone(option_text(arguments, &tz_option));
    if (zone_is_missing(zone))
        fail(STATUS_USAGE, "your time zone, %s, cannot be read; mend TZ or give --tz",
             getenv("TZ") ? getenv("TZ") : "/etc/localtime");
    return zone;
}

const Zone *option_cron_zone(const Arguments *arguments, const char *cron) {
    const char *chosen = option_text(arguments, &tz_option);
    const Zone *zone = caller_zone(chosen);
    Problem problem;
    if (cron && !cron_zone(span_of(cron), chosen, &zone, &problem))
        fail(STATUS_USAGE, "cannot use \"%.255s\": %s", cron, problem.text);
    return *zone_name(zone) ? zone : NULL;
}

static Micros read_time(const Arguments *arguments, const Option *option, WhenParser *parse) {
    Micros time;
    Problem problem;
    if (!parse(option_text(arguments, option), option_zone(arguments), clock_wall(), &time,
               &problem))
        fail(STATUS_USAGE, "--%s: %s", option->name, problem.text);
    return time;
}

/* `--every 1d --until 2030` would end this evening. */
static void refuse_year(const Arguments *arguments, const Option *option) {
    const char *text = option_text(arguments, option);
    int64_t number;
    if (strlen(text) == 4 && number_parse(text, &number) && number / 100 == 20)
        fail(STATUS_USAGE, "--%s: %s may be a year or a time of day; write %s-01-01 or 20:%s",
             option->name, text, text, text + 2);
}

Micros option_time(const Arguments *arguments, const Option *option) {
    refuse_year(arguments, option);
    return read_time(arguments, option, when_parse);
}

Micros option_past_time(const Arguments *arguments, const Option *option) {
    refuse_year(arguments, option);
    return read_time(arguments, option, when_parse_past);
}

/* With --every, a past time may only give the phase of a timer that is there already. */
Micros option_deadline(const Arguments *arguments, const Option *option) {
    Micros time = read_time(arguments, option, when_parse), now = clock_wall();
    if (time < now - SECOND && !has_option(arguments, &quiet_option) &&
        !has_option(arguments, &every_option))
        notice("--%s: that time was %s, so it is due at once", option->name,
               relative_text(time, now).text);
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

Owner option_owner(const Arguments *arguments) {
    const Option *option = option_among(arguments, OPTIONS(OWNER_OPTIONS));
    if (!option)
        return owner_of_caller();
    const char *name = option_text(arguments, option);
    /* Tables show a group with an @. */
    return option == &group_option ? (Owner){true, group_number(name + (*name == '@'))}
                                   : (Owner){false, user_number(name)};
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
    Micros length = read_duration(text, "", arguments->command->name);
    free(text);
    return length;
}
