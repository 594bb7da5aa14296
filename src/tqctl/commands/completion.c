/* Writes the shells' completion scripts from the tables of commands and options. */
#include <stdlib.h>

#include "tqctl/common/daemon.h"
#include "tqctl/output/text.h"

/* How each shell completes one kind of word. */
typedef struct Completer {
    const char *value;
    const char *bash;
    const char *zsh;
} Completer;

#define BASH_FILES "compopt -o default 2>/dev/null"

static const Completer completers[] = {
    {"FILE", BASH_FILES, "_files"},
    {"PATH", BASH_FILES, "_files"},
    {"GROUP", "words=$(compgen -g)", "_groups"},
    {"USER", "words=$(compgen -u)", "_users"},
    {"ZONE", "words=$(awk '!/^#/ { print $3 }' /usr/share/zoneinfo/zone.tab; echo UTC)",
     "_time_zone"},
    {NULL, "", " "},
};

static const Completer operand_completers[] = {
    [OPERAND_OTHER] = {"argument", ":", "false"},
    [OPERAND_QUEUE] = {"queue", "words=$(_tqctl_queues)", "_tqctl_queues"},
    [OPERAND_FILE] = {"file", BASH_FILES, "_files"},
    [OPERAND_COMMAND] = {"command", "words=$commands", "_tqctl_commands"},
};

static const Completer *completer_of(const Option *option) {
    const Completer *completer = completers;
    while (completer->value && strcmp(completer->value, option->value) != 0)
        completer++;
    return completer;
}

/* Each option once, and then NULL. The caller frees it. */
static const Option **all_options(void) {
    const Option **all = must(calloc(1, sizeof(const Option *)));
    size_t count = 0;
    for (size_t at = 0; commands[at]; at++) {
        const Command *command = commands[at];
        OptionList lists[] = {global_options, command->options};
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            for (OptionList each = lists[i]; each && *each; each++) {
                if (option_list_has(all, *each))
                    continue;
                all[count++] = *each;
                all = array_grow(all, count, sizeof(const Option *));
                all[count] = NULL;
            }
        }
    }
    return all;
}

static void print_bash_names(OptionList set) {
    for (OptionList each = set; each && *each; each++)
        printf(" --%s", (*each)->name);
}

static void print_bash_pattern(const Option *option) {
    printf("--%s", option->name);
    if (option->letter)
        printf("|-%c", option->letter);
}

static void print_bash_scan(OptionList all) {
    fputs("    for ((i = 1; i < COMP_CWORD; i++)); do\n"
          "        word=${COMP_WORDS[i]}\n"
          "        if [[ $option ]]; then\n"
          "            [[ $word == = ]] && continue\n"
          "            [[ $option == --socket || $option == -s ]] && daemon=(--socket \"$word\")\n"
          "            option=\n"
          "            continue\n"
          "        fi\n"
          "        case $word in\n"
          "        --) ((i + 1 == COMP_CWORD)) && compopt -o bashdefault 2>/dev/null &&\n"
          "                mapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
          "            " BASH_FILES "\n"
          "            return 0 ;;\n"
          "        --user) daemon=(--user) ;;\n",
          stdout);
    const char *separator = "        ";
    for (; *all; all++) {
        const Option *option = *all;
        if (option->value) {
            fputs(separator, stdout);
            print_bash_pattern(option);
            separator = "|";
        }
    }
    fputs(") option=$word ;;\n"
          "        -*) ;;\n"
          "        *) operands+=(\"$word\") ;;\n"
          "        esac\n"
          "    done\n",
          stdout);
}

static void print_bash_values(OptionList all) {
    puts("        case $option in");
    for (; *all; all++) {
        const Option *option = *all;
        if (!option->value || !(option->choices || completer_of(option)->value))
            continue;
        printf("        ");
        print_bash_pattern(option);
        if (option->choices)
            printf(") words=$(printf '%%s\\n' %s) ;;\n", option->choices);
        else
            printf(") %s ;;\n", completer_of(option)->bash);
    }
    puts("        esac");
}

static void print_bash(void) {
    fputs("# shellcheck shell=bash\n"
          "# Completion for tqctl(1), written by `tqctl completion bash`.\n\n"
          "_tqctl_queues() {\n"
          "    \"${COMP_WORDS[0]}\" \"${daemon[@]}\" completion queues 2>/dev/null\n"
          "}\n\n"
          "_tqctl() {\n"
          "    local current=${COMP_WORDS[COMP_CWORD]#=} option='' words='' commands word i\n"
          "    local -a operands=() daemon=() names=()\n"
          "    COMPREPLY=()\n"
          "    commands=$(printf '%s\\n'",
          stdout);
    for (size_t at = 0; commands[at]; at++)
        printf(" %s", commands[at]->name);
    puts(")");
    const Option **all = all_options();
    print_bash_scan(all);
    puts("    if [[ $option ]]; then");
    print_bash_values(all);
    free(all);
    puts("    elif [[ $current == -* ]]; then\n        case ${operands[0]-} in");
    for (size_t at = 0; commands[at]; at++) {
        const Command *command = commands[at];
        printf("        %s) names=(", command->name);
        print_bash_names(command->options);
        puts(" ) ;;");
    }
    printf("        esac\n        words=$(printf '%%s\\n' \"${names[@]}\"");
    print_bash_names(global_options);
    puts(")\n    elif ((${#operands[@]} == 0)); then\n        words=$commands\n"
         "    elif ((${#operands[@]} == 1)); then\n        case ${operands[0]} in");
    for (size_t at = 0; commands[at]; at++)
        printf("        %s) %s ;;\n", commands[at]->name,
               operand_completers[commands[at]->operand].bash);
    fputs("        esac\n"
          "    fi\n"
          "    # Not compgen -W, which would expand what it finds in the name of a queue.\n"
          "    while IFS= read -r word; do\n"
          "        [[ $word && $word == \"$current\"* ]] || continue\n"
          "        printf -v word %q \"$word\"\n"
          "        COMPREPLY+=(\"$word\")\n"
          "    done <<<\"$words\"\n"
          "}\n\n"
          "complete -F _tqctl tqctl\n",
          stdout);
}

/* The tables' text has no quotes or brackets, which would need escapes here. */
static void print_zsh_options(OptionList set) {
    for (OptionList each = set; each && *each; each++) {
        const Option *option = *each;
        printf(" \\\n            '--%s%s[%s]", option->name, option->value ? "=" : "",
               option->help);
        if (option->choices)
            printf(":%s:(%s)", option->value, option->choices);
        else if (option->value)
            printf(":%s:%s", option->value, completer_of(option)->zsh);
        putchar('\'');
    }
}

static void print_zsh(void) {
    fputs("#compdef tqctl\n"
          "# Completion for tqctl(1), written by `tqctl completion zsh`.\n\n"
          "_tqctl_queues() {\n"
          "    daemon+=(${opt_args[--socket]:+--socket=${(Q)opt_args[--socket]}})\n"
          "    daemon+=(${(k)opt_args[(I)--user]})\n"
          "    compadd -- ${(f)\"$($program $daemon completion queues 2>/dev/null)\"}\n"
          "}\n\n"
          "_tqctl_program() {\n"
          "    local dashes=$words[(i)--]\n"
          "    ((dashes < CURRENT)) || return\n"
          "    shift $dashes words\n"
          "    ((CURRENT -= dashes))\n"
          "    _normal\n"
          "}\n\n"
          "_tqctl_commands() {\n"
          "    local -a names=(\n",
          stdout);
    for (size_t at = 0; commands[at]; at++)
        printf("        '%s:%s'\n", commands[at]->name, commands[at]->summary);
    fputs("    )\n"
          "    _describe command names\n"
          "}\n\n"
          "_tqctl() {\n"
          "    local curcontext=$curcontext program=$words[1] state state_descr line\n"
          "    local -A opt_args\n"
          "    local -a daemon global\n"
          "    set -A global",
          stdout);
    print_zsh_options(global_options);
    fputs("\n    _arguments -C -A '-*' $global '1:command:_tqctl_commands' '*::argument:->rest' &&"
          " return\n"
          "    [[ $state == rest ]] || return\n"
          "    daemon=(${opt_args[--socket]:+--socket=${(Q)opt_args[--socket]}}"
          " ${(k)opt_args[(I)--user]})\n"
          "    case $words[1] in\n",
          stdout);
    for (size_t at = 0; commands[at]; at++) {
        const Command *command = commands[at];
        const Completer *operand = &operand_completers[command->operand];
        printf("    %s)\n        _arguments -S $global '1:%s:%s' '%s'", command->name,
               operand->value, operand->zsh,
               command->runs_program ? "*:command:_tqctl_program" : "*:argument:false");
        print_zsh_options(command->options);
        puts(" ;;");
    }
    puts("    esac\n}\n\n"
         "if [[ $zsh_eval_context[-1] == loadautofunc ]]; then\n"
         "    _tqctl \"$@\"\nelse\n    compdef _tqctl tqctl\nfi");
}

static void print_queues(const Arguments *arguments) {
    TqClient *client = daemon_connect(arguments);
    TqMessage *stats = daemon_stats(client);
    for (const TqMessage *queue = tq_message_first(stats, "queues"); queue;
         queue = tq_message_next(queue)) {
        text_print(stdout, message_text(queue, "queue"));
        putchar('\n');
    }
    tq_message_free(stats);
    tq_close(client);
}

static Status run_completion(const Arguments *arguments) {
    const char *what = arguments->operands[0];
    if (strcmp(what, "bash") == 0)
        print_bash();
    else if (strcmp(what, "zsh") == 0)
        print_zsh();
    else if (strcmp(what, "queues") == 0)
        print_queues(arguments);
    else
        fail(STATUS_USAGE, "there is no completion for \"%s\", only for bash and zsh", what);
    return STATUS_OK;
}

const Command completion_command = {
    .name = "completion",
    .run = run_completion,
    .usage = "bash|zsh|queues",
    .summary = "Print a completion script for a shell",
    .details = "Both scripts are installed with tqctl. They ask for `queues`, one a line.\n",
    .examples = "source <(tqctl completion bash)\n",
    .least_operands = 1,
    .most_operands = 1,
};
