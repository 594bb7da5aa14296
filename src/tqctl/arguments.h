/* The command line, taken apart and read. Whatever is wrong with it ends tqctl as bad usage. */
#pragma once

#include "calendar/zone.h"
#include "tqctl/commands.h"

typedef struct Given {
    OptionId option;
    const char *value; /* empty for an option that takes none */
} Given;

struct Arguments {
    const Command *command; /* NULL if none was named */
    const char *values[OPTION_END];
    Given *given; /* in order, for the options that may be repeated */
    size_t given_count;
    char **operands; /* those after the command, and then NULL */
    size_t operand_count;
};

void arguments_parse(Arguments *arguments, int argc, char **argv);
void arguments_free(Arguments *arguments);

static inline bool has_option(const Arguments *arguments, OptionId option) {
    return arguments->values[option];
}

/* Whether to say what was done, in words. */
static inline bool wants_confirmation(const Arguments *arguments) {
    return !has_option(arguments, OPTION_JSON) && !has_option(arguments, OPTION_QUIET);
}

/* Refuses more than one of these options, and returns the one given, or else OPTION_END. */
OptionId option_among(const Arguments *arguments, OptionSet set);

/* A whole number from 1. */
int64_t option_number(const Arguments *arguments, OptionId option, int64_t fallback);
Micros option_duration(const Arguments *arguments, OptionId option, Micros fallback);
/* Read in option_zone(). The option must be there. */
Micros option_time(const Arguments *arguments, OptionId option);
/* The zone of --tz, or else the caller's. */
const Zone *option_zone(const Arguments *arguments);
/* Returns OPTION_GROUP or OPTION_UID with its number, or else OPTION_END. */
OptionId option_owner(const Arguments *arguments, int64_t *number);

/* All operands as one text, so that `sleep 1h 30min` needs no quotes. The caller frees it. */
char *operands_joined(const Arguments *arguments);
Micros operands_duration(const Arguments *arguments);

/* Reads digits alone, and a value up to 2^53. */
bool number_parse(const char *text, int64_t *number);
