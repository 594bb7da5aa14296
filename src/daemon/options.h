#pragma once

#include <limits.h>

#include "engine/engine.h"

#define EXIT_USAGE 2

typedef struct Options {
    const char *socket;
    char state_dir[PATH_MAX];
    const char *cluster_program; /* tqd-cluster, if it has started this daemon as its leader */
    Limits limits;
} Options;

typedef enum OptionsResult {
    OPTIONS_RUN,
    OPTIONS_ANSWERED, /* --help or --version */
    OPTIONS_BAD,
} OptionsResult;

/* Prints the answer, or what is wrong. */
OptionsResult options_parse(Options *options, int argc, char **argv);
