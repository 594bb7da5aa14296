/*
 * tqctl, the command-line client of tqd.
 *
 * Each command defines its own Command, in commands/, worker/ or cron/. common/ reads the command
 * line and talks to the daemon, and output/ writes for people. All that reaches the daemon goes
 * through libtq's public interface.
 */
#include <stdio.h>

#include "tqctl/commands/help.h"
#include "tqctl/common/arguments.h"
#include "tqctl/common/slips.h"

/* In the order of the help. */
#define COMMANDS(X)                                                                                \
    X(schedule_command)                                                                            \
    X(cancel_command)                                                                              \
    X(reschedule_command)                                                                          \
    X(trigger_command)                                                                             \
    X(list_command)                                                                                \
    X(show_command)                                                                                \
    X(history_command)                                                                             \
    X(watch_command)                                                                               \
    X(take_command)                                                                                \
    X(work_command)                                                                                \
    X(run_command)                                                                                 \
    X(runner_command)                                                                              \
    X(crontab_command)                                                                             \
    X(pause_command)                                                                               \
    X(resume_command)                                                                              \
    X(configure_command)                                                                           \
    X(sleep_command)                                                                               \
    X(tick_command)                                                                                \
    X(next_command)                                                                                \
    X(export_command)                                                                              \
    X(import_command)                                                                              \
    X(stats_command)                                                                               \
    X(top_command)                                                                                 \
    X(cluster_command)                                                                             \
    X(raw_command)                                                                                 \
    X(completion_command)                                                                          \
    X(help_command)

#define DECLARE(command) extern const Command command;
#define ADDRESS(command) &(command),
COMMANDS(DECLARE)
const Command *const commands[] = {COMMANDS(ADDRESS) NULL};

static Status run(const Arguments *arguments) {
    if (has_option(arguments, &help_option)) {
        help_print(arguments->command);
        return STATUS_OK;
    }
    if (has_option(arguments, &version_option)) {
        puts("tqctl " PACKAGE_VERSION);
        return STATUS_OK;
    }
    if (!arguments->command)
        fail(STATUS_USAGE, "usage: tqctl COMMAND [OPTION...]; `tqctl --help` lists the commands");
    slips_refuse(arguments);
    return arguments->command->run(arguments);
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
