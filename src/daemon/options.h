#pragma once

#include <limits.h>

#include "engine/engine.h"

#define EXIT_USAGE 2

typedef struct Options {
    const char *socket;
    char state_dir[PATH_MAX];
    Limits limits;
} Options;

/* Exits on bad usage, and after --help or --version. */
void options_parse(Options *options, int argc, char **argv);
