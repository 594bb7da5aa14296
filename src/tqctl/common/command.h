/* What a command says of itself. Parsing, help, suggestions and completion all read this. */
#pragma once

#include <stdint.h>

#include "tqctl/common/options.h"
#include "tqctl/output/report.h"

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
    OptionList options;   /* besides the global ones */
    size_t least_operands;
    size_t most_operands;
    Operand operand;
    bool takes_names;  /* the operands after the queue are names of timers */
    bool runs_program; /* after the queue, if it takes one, every word belongs to the program */
} Command;

/* Every command, and then NULL. main.c lists them. */
extern const Command *const commands[];

/* Fails with a suggestion if there is no such command. */
const Command *command_find(const char *name);
