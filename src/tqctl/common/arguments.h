/* The command line, taken apart and read. Whatever is wrong with it ends tqctl as bad usage. */
#pragma once

#include "calendar/zone.h"
#include "tqctl/common/command.h"
#include "tqctl/output/owner.h"

typedef struct Given {
    const Option *option;
    const char *value; /* empty for an option that takes none */
    char **following;  /* the rest of the command line */
    size_t operands_before;
} Given;

struct Arguments {
    const Command *command; /* NULL if none was named */
    Given *given;           /* in order */
    size_t given_count;
    char **operands; /* those after the command, and then NULL */
    size_t operand_count;
    size_t operands_before_dashes; /* ANY_NUMBER without a "--" */
};

void arguments_parse(Arguments *arguments, int argc, char **argv);
void arguments_free(Arguments *arguments);

/* A negative number is no option, nor is a dash alone. */
bool word_is_option(const char *word);

/* The last value given for it, or NULL. */
const char *option_text(const Arguments *arguments, const Option *option);

static inline bool has_option(const Arguments *arguments, const Option *option) {
    return option_text(arguments, option);
}

/* Whether to say what was done, in words. */
static inline bool wants_confirmation(const Arguments *arguments) {
    return !has_option(arguments, &json_option) && !has_option(arguments, &quiet_option);
}

/* Refuses more than one of these options, and returns the one given, or else NULL. */
const Option *option_among(const Arguments *arguments, OptionList list);

/* A whole number from 1. */
int64_t option_number(const Arguments *arguments, const Option *option, int64_t fallback);
Micros option_duration(const Arguments *arguments, const Option *option, Micros fallback);
/* A duration from now, which must not look like a point in time. */
Micros option_delay(const Arguments *arguments, const Option *option);
/* Of --lease, or its default. 0 is no limit. */
Micros option_lease(const Arguments *arguments);
/* Read in option_zone(). The option must be there. */
Micros option_time(const Arguments *arguments, const Option *option);
/* "22:00" and "monday" are the latest such times, not the next. */
Micros option_past_time(const Arguments *arguments, const Option *option);
/* A time to wait for: if it is past, the caller is told how long ago it was. */
Micros option_deadline(const Arguments *arguments, const Option *option);
/* The zone of --tz, or else the caller's. */
const Zone *option_zone(const Arguments *arguments);
/* The zone that --tz names, or a CRON_TZ= in front of `cron`, which may be NULL. Else NULL. */
const Zone *option_cron_zone(const Arguments *arguments, const char *cron);
/* Of --group or --uid, or else the caller. */
Owner option_owner(const Arguments *arguments);

static inline bool has_owner_option(const Arguments *arguments) {
    return has_option(arguments, &group_option) || has_option(arguments, &uid_option);
}

/* All operands as one text, so that `sleep 1h 30min` needs no quotes. The caller frees it. */
char *operands_joined(const Arguments *arguments);
Micros operands_duration(const Arguments *arguments);

/* Reads digits alone, and a value up to 2^53. */
bool number_parse(const char *text, int64_t *number);
