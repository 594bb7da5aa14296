/* Every command, once. Parsing, help, suggestions and completion all read this table. */
#pragma once

#include <stdbool.h>

#include "tqctl/options.h"
#include "tqctl/report.h"

typedef struct Arguments Arguments;

/* What a command's first operand is. */
typedef enum Operand {
    OPERAND_OTHER,
    OPERAND_QUEUE,
    OPERAND_FILE,
    OPERAND_COMMAND,
} Operand;

#define ANY_NUMBER SIZE_MAX

typedef struct Command {
    const char *name;
    const char *aliases; /* with spaces between */
    Status (*run)(const Arguments *arguments);
    const char *usage; /* what follows the name */
    const char *summary;
    const char *details;
    const char *examples; /* whole lines */
    OptionSet options;    /* besides the global ones */
    size_t least_operands;
    size_t most_operands;
    Operand operand;
    bool runs_program; /* from its second operand on, every word belongs to the program */
} Command;

/* The last has no name. */
extern const Command commands[];

/* Fails with a suggestion if there is no such command. */
const Command *command_find(const char *name);

Status run_cancel(const Arguments *arguments);
Status run_completion(const Arguments *arguments);
Status run_export(const Arguments *arguments);
Status run_help(const Arguments *arguments);
Status run_import(const Arguments *arguments);
Status run_list(const Arguments *arguments);
Status run_next(const Arguments *arguments);
Status run_raw(const Arguments *arguments);
Status run_reschedule(const Arguments *arguments);
Status run_schedule(const Arguments *arguments);
Status run_show(const Arguments *arguments);
Status run_sleep(const Arguments *arguments);
Status run_stats(const Arguments *arguments);
Status run_tick(const Arguments *arguments);
Status run_top(const Arguments *arguments);
Status run_watch(const Arguments *arguments);
Status run_work(const Arguments *arguments);

/* Prints the help of one command, or for NULL the overview. */
void help_print(const Command *command);
