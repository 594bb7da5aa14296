/* The settings of tqd-cluster, from its command line and its configuration file. */
#pragma once

#define EXIT_USAGE 2

typedef enum Setting {
    SETTING_DATABASE,
    SETTING_SOCKET,
    SETTING_LISTEN,
    SETTING_ADVERTISE,
    SETTING_CONFIG,
    /* The rest are passed on to the leader's tqd. */
    SETTING_USER_MEMORY,
    SETTING_USER_CONNECTIONS,
    SETTING_MAX_MEMORY,
    SETTING_COUNT,
} Setting;

typedef struct Settings {
    char *of[SETTING_COUNT];             /* NULL where none is given */
    char *daemon_options[SETTING_COUNT]; /* ends with NULL */
} Settings;

/* Exits on bad usage, and after --help or --version. No message repeats a value, as any might be a
 * misplaced password. */
void settings_read(Settings *settings, int argc, char **argv);
