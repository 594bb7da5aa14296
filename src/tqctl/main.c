/*
 * tqctl, the command-line client of tqd.
 *
 * commands.c and options.c say what can be typed, arguments.c reads it, and each command's run_*
 * function does the rest. All that reaches the daemon goes through libtq's public interface.
 */
#include <stdio.h>

#include "tqctl/arguments.h"

static Status run(const Arguments *arguments) {
    if (has_option(arguments, OPTION_HELP))
        help_print(arguments->command);
    else if (has_option(arguments, OPTION_VERSION))
        puts("tqctl " PACKAGE_VERSION);
    else if (arguments->command)
        return arguments->command->run(arguments);
    else
        fail(STATUS_USAGE, "usage: tqctl COMMAND [OPTION...]; `tqctl --help` lists the commands");
    return STATUS_OK;
}

int main(int argc, char **argv) {
    /* Whole lines, so that a worker's messages do not mix with those of its jobs. */
    setlinebuf(stderr);
    Arguments arguments;
    arguments_parse(&arguments, argc, argv);
    Status status = run(&arguments);
    output_flush();
    arguments_free(&arguments);
    return status;
}
