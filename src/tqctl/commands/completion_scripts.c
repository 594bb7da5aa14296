#include "tqctl/commands/completion_scripts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tqctl/common/command.h"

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
    {"NAME", "words=$(_tqctl_names)", "_tqctl_names"},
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

static bool has_name(OptionList list, const char *name) {
    while (*list && strcmp((*list)->name, name) != 0)
        list++;
    return *list;
}

/* One of each name among the options that take a value, and then NULL. The caller frees it. */
static const Option **all_options(void) {
    const Option **all = must(calloc(1, sizeof(const Option *)));
    size_t count = 0;
    for (size_t at = 0; commands[at]; at++) {
        const Command *command = commands[at];
        OptionList lists[] = {global_options, command->options};
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            for (OptionList each = lists[i]; each && *each; each++) {
                if (!(*each)->value || has_name(all, (*each)->name))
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

/* Two options may have one letter, and a pattern may appear only once. */
static void print_bash_pattern(OptionList all, const Option *option) {
    printf("--%s", option->name);
    while ((*all)->letter != option->letter)
        all++;
    if (option->letter && *all == option)
        printf("|-%c", option->letter);
}

static void print_bash_scan(OptionList all) {
    fputs(
        "    for word in \"${typed[@]:1}\"; do\n"
        "        if [[ $option ]]; then\n"
        "            [[ $word == = ]] && continue\n"
        "            [[ $option == --socket || $option == -s ]] && daemon+=(--socket \"$word\")\n"
        "            case $option in --uid|-u|--group|-g) daemon+=(\"$option\" \"$word\") ;; esac\n"
        "            option=\n"
        "            continue\n"
        "        fi\n"
        "        case $word in\n"
        "        --) [[ ${typed[-1]} == -- ]] && compopt -o bashdefault 2>/dev/null &&\n"
        "                mapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
        "            " BASH_FILES "\n"
        "            return 0 ;;\n"
        "        --user|--cluster) daemon+=(\"$word\") ;;\n",
        stdout);
    const char *separator = "        ";
    for (OptionList each = all; *each; each++) {
        const Option *option = *each;
        fputs(separator, stdout);
        print_bash_pattern(all, option);
        separator = "|";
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
    for (OptionList each = all; *each; each++) {
        const Option *option = *each;
        if (!(option->choices || completer_of(option)->value))
            continue;
        printf("        ");
        print_bash_pattern(all, option);
        if (option->choices)
            printf(") words=$(printf '%%s\\n' %s) ;;\n", option->choices);
        else
            printf(") %s ;;\n", completer_of(option)->bash);
    }
    puts("        esac");
}

void completion_print_bash(void) {
    fputs(
        "# shellcheck shell=bash\n"
        "# Completion for tqctl(1), written by `tqctl completion bash`.\n\n"
        "_tqctl_queues() {\n"
        "    \"${COMP_WORDS[0]}\" \"${daemon[@]}\" completion queues 2>/dev/null\n"
        "}\n\n"
        "_tqctl_names() {\n"
        "    \"${COMP_WORDS[0]}\" \"${daemon[@]}\" completion --prefix=\"${current//\\\\/}\" \\\n"
        "        -- names \"${operands[@]:1:1}\" 2>/dev/null\n"
        "}\n\n"
        "_tqctl() {\n"
        "    local current option='' words='' commands word i head=''\n"
        "    local -a typed=() operands=() daemon=() names=()\n"
        "    # Bash splits words at colons, and replaces only what follows the last.\n"
        "    for ((i = 0; i <= COMP_CWORD; i++)); do\n"
        "        word=${COMP_WORDS[i]}\n"
        "        if ((i > 1)) && [[ $word == :* || ($word && ${COMP_WORDS[i - 1]} == *:) ]]; then\n"
        "            typed[-1]+=$word\n"
        "            ((i == COMP_CWORD)) && head=${typed[-1]%:*}:\n"
        "        else\n"
        "            typed+=(\"$word\")\n"
        "        fi\n"
        "    done\n"
        "    current=${typed[-1]#=}\n"
        "    unset 'typed[-1]'\n"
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
    puts("        esac\n    else\n        case ${operands[0]} in");
    for (size_t at = 0; commands[at]; at++)
        if (commands[at]->takes_names)
            printf("        %s) words=$(_tqctl_names) ;;\n", commands[at]->name);
    fputs("        esac\n"
          "    fi\n"
          "    # Not compgen -W, which would expand what it finds in the name of a queue.\n"
          "    while IFS= read -r word; do\n"
          "        [[ $word && $word == \"${current//\\\\/}\"* ]] || continue\n"
          "        printf -v word %q \"${word#\"$head\"}\"\n"
          "        COMPREPLY+=(\"$word\")\n"
          "    done <<<\"$words\"\n"
          "}\n\n"
          "complete -F _tqctl tqctl\n",
          stdout);
}

/* Within single quotes, and for an option's help within brackets. */
static void print_zsh_text(const char *text) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]", *text) ? "\\" : "", *text);
    }
}

static void print_zsh_options(OptionList set) {
    for (OptionList each = set; each && *each; each++) {
        const Option *option = *each;
        printf(" \\\n            '--%s%s[", option->name, option->value ? "=" : "");
        print_zsh_text(option->help);
        putchar(']');
        if (option->choices)
            printf(":%s:(%s)", option->value, option->choices);
        else if (option->value)
            printf(":%s:%s", option->value, completer_of(option)->zsh);
        putchar('\'');
    }
}

void completion_print_zsh(void) {
    fputs("#compdef tqctl\n"
          "# Completion for tqctl(1), written by `tqctl completion zsh`.\n\n"
          "_tqctl_offer() {\n"
          "    local option\n"
          "    for option in --socket --uid --group; do\n"
          "        daemon+=(${opt_args[$option]:+$option=${(Q)opt_args[$option]}})\n"
          "    done\n"
          "    daemon+=(${(k)opt_args[(I)--(user|cluster)]})\n"
          "    compadd -- ${(f)\"$($program $daemon completion \"$@\" 2>/dev/null)\"}\n"
          "}\n\n"
          "_tqctl_queues() {\n"
          "    _tqctl_offer queues\n"
          "}\n\n"
          "_tqctl_names() {\n"
          "    _tqctl_offer --prefix=${(Q)PREFIX} -- names ${(Q)line[1]}\n"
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
    for (size_t at = 0; commands[at]; at++) {
        printf("        '%s:", commands[at]->name);
        print_zsh_text(commands[at]->summary);
        puts("'");
    }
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
          " ${(k)opt_args[(I)--(user|cluster)]})\n"
          "    case $words[1] in\n",
          stdout);
    for (size_t at = 0; commands[at]; at++) {
        const Command *command = commands[at];
        const Completer *operand = &operand_completers[command->operand];
        printf("    %s)\n        _arguments -S $global '1:%s:%s' '%s'", command->name,
               operand->value, operand->zsh,
               command->runs_program  ? "*:command:_tqctl_program"
               : command->takes_names ? "*:name:_tqctl_names"
                                      : "*:argument:false");
        print_zsh_options(command->options);
        puts(" ;;");
    }
    puts("    esac\n}\n\n"
         "if [[ $zsh_eval_context[-1] == loadautofunc ]]; then\n"
         "    _tqctl \"$@\"\nelse\n    compdef _tqctl tqctl\nfi");
}
