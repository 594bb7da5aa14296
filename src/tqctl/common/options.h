/*
 * Options, and those that several commands share. An option is known by its address, so a command
 * may define more in its own file. Parsing, help and completion all read these definitions.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Option {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
    const char *aliases; /* other names, with spaces between */
    const char *choices; /* the only values that it takes, likewise */
    char letter;
    bool repeatable;
    bool value_is_optional; /* the next word is its value only if that is one of `choices` */
} Option;

/* Ends with NULL. NULL itself is an empty list. */
typedef const Option *const *OptionList;
#define OPTIONS(...) ((const Option *const[]){__VA_ARGS__, NULL})

bool option_list_has(OptionList list, const Option *option);

/* Those of every command. */
extern const OptionList global_options;

extern const Option after_option, at_option, every_option, cron_option, tz_option, until_option,
    count_option, name_option, names_option, id_option, prefix_option, state_option, failed_option,
    all_option, keep_option, if_exists_option, data_option, data_json_option, data_file_option,
    data_json_file_option, slack_option, jitter_option, max_late_option, max_attempts_option,
    durable_option, no_durable_option, lease_option, group_option, uid_option, socket_option,
    user_option, cluster_option, unique_option, json_option, quiet_option, help_option,
    version_option;

/* Groups of options, each read by one function, for use within OPTIONS(). */
#define OWNER_OPTIONS &group_option, &uid_option
#define FILTER_OPTIONS                                                                             \
    &name_option, &id_option, &prefix_option, &state_option, &failed_option, &all_option
#define FIRST_EXPIRY_OPTIONS &after_option, &at_option, &tz_option
#define IF_EXISTS_OPTIONS &keep_option, &if_exists_option
#define PAYLOAD_OPTIONS &data_option, &data_json_option, &data_file_option, &data_json_file_option
