#pragma once

#include <limits.h>

#include "engine/engine.h"

#define EXIT_USAGE 2

typedef struct Options {
    const char *socket;
    char state_dir[PATH_MAX];
    Limits limits;
} Options;

typedef enum OptionsResult {
    OPTIONS_RUN,
    OPTIONS_ANSWERED, /* --help or --version */
    OPTIONS_BAD,
} OptionsResult;

/* Prints the answer, or what is wrong. */
OptionsResult options_parse(Options *options, int argc, char **argv);
