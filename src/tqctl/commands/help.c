#include "tqctl/commands/help.h"

#include "tqctl/common/arguments.h"
#include "tqctl/output/text.h"

#define OPTION_WIDTH 26

static void print_heading(const char *heading) {
    printf("\n%s%s:%s\n", style(STYLE_BOLD), heading, style(STYLE_PLAIN));
}

static void print_options(const char *heading, OptionList set) {
    if (set)
        print_heading(heading);
    for (OptionList each = set; each && *each; each++) {
        const Option *option = *each;
        int width = option->letter ? printf("  -%c ", option->letter) : printf("     ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s %s\n", width < OPTION_WIDTH ? OPTION_WIDTH - width : 0, "", option->help);
    }
}

static void print_examples(const char *examples) {
    print_heading("Examples");
    for (const char *end; (end = strchr(examples, '\n')); examples = end + 1)
        printf("  %.*s\n", (int)(end - examples), examples);
}

static bool takes_value(const Command *command, const char *value) {
    for (OptionList each = command->options; each && *each; each++)
        if ((*each)->value && strcmp((*each)->value, value) == 0)
            return true;
    return false;
}

static void print_command(const Command *command) {
    printf("Usage: tqctl %s%s%s\n\n%s.\n%s", command->name, *command->usage ? " " : "",
           command->usage, command->summary, command->details);
    print_options("Options", command->options);
    print_options("Options of every command", global_options);
    if (takes_value(command, "TIME"))
        puts("\nA duration is like 90, 250ms or 1h30m. A time is like 14:30, 'tomorrow 9:00',\n"
             "'2027-03-28 14:30' or 2027-03-28T12:30:00Z.");
    print_examples(command->examples);
}

static void print_overview(void) {
    puts("Usage: tqctl COMMAND [OPTION...]\n\n"
         "Set, inspect and wait for the timers of tqd, the timer daemon.");
    print_heading("Commands");
    for (size_t at = 0; commands[at]; at++)
        printf("  %-12s %s\n", commands[at]->name, commands[at]->summary);
    print_options("Options", global_options);
    print_examples("tqctl schedule mail --after 15min --data hello\n"
                   "tqctl work mail -- cat\n"
                   "tqctl sleep --until 14:30\n");
    print_heading("Exit status");
    puts("  0 success, 1 refused or failed, 2 bad usage, 3 no daemon, 4 no such timer\n\n"
         "For a command's options and examples, run `tqctl COMMAND --help`.");
}

void help_print(const Command *command) {
    if (command)
        print_command(command);
    else
        print_overview();
}

static Status run_help(const Arguments *arguments) {
    help_print(arguments->operand_count ? command_find(arguments->operands[0]) : NULL);
    return STATUS_OK;
}

const Command help_command = {
    .name = "help",
    .run = run_help,
    .usage = "[COMMAND]",
    .summary = "Show options and examples",
    .details = "The manual is tqctl(1).\n",
    .examples = "tqctl help schedule\n",
    .operand = OPERAND_COMMAND,
    .most_operands = 1,
};
