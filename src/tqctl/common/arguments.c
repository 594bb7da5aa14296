#include "tqctl/common/arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/suggest.h"
#include "tqctl/output/text.h"

/* An option as it was typed, and the nearest name so far if it turns out to be unknown. */
typedef struct Search {
    Span name;
    char letter; /* instead of a name */
    Suggestion suggestion;
} Search;

const char *option_text(const Arguments *arguments, const Option *option) {
    for (size_t i = arguments->given_count; i-- > 0;)
        if (arguments->given[i].option == option)
            return arguments->given[i].value;
    return NULL;
}

static const Option *search_list(Search *search, OptionList list) {
    for (; list && *list; list++) {
        const Option *option = *list;
        if (search->letter ? option->letter == search->letter
                           : span_equal(search->name, span_of(option->name)) ||
                                 words_contain(option->aliases, search->name))
            return option;
        suggestion_offer(&search->suggestion, option->name);
    }
    return NULL;
}

/* `typed` has its dashes. Until the command is known, the options of every command will do. */
static const Option *find_option(const Command *command, Span typed) {
    /* The protocol's spelling, max_late, is as good as max-late. */
    char text[64];
    Span name = {text, typed.length - 2 < sizeof text ? typed.length - 2 : sizeof text};
    for (size_t i = 0; i < name.length; i++)
        text[i] = typed.bytes[i + 2] == '_' ? '-' : tolower((unsigned char)typed.bytes[i + 2]);
    Search search = {name, typed.bytes[1] == '-' ? 0 : typed.bytes[1], {.typed = name}};

    const Option *option = command ? search_list(&search, command->options) : NULL;
    if (option || (option = search_list(&search, global_options)))
        return option;
    const char *nearest = search.suggestion.best;
    for (size_t at = 0; commands[at]; at++) {
        const Command *other = commands[at];
        option = search_list(&search, other->options);
        if (option && command)
            fail(STATUS_USAGE, "%s has no option --%s; see `tqctl help %s`", command->name,
                 option->name, command->name);
        if (option)
            return option;
    }
    nearest = command ? nearest : search.suggestion.best;
    if (nearest && !search.letter)
        fail(STATUS_USAGE, "unknown option %.*s; did you mean --%s?", (int)typed.length,
             typed.bytes, nearest);
    fail(STATUS_USAGE, "unknown option %.*s; see `tqctl help %s`", (int)typed.length, typed.bytes,
         command ? command->name : "COMMAND");
}

/* Returns the choice as the table spells it, or NULL. */
static const char *find_choice(const Option *option, const char *value) {
    for (const char *choices = option->choices; *choices;) {
        Span choice = words_take(&choices);
        if (strlen(value) == choice.length && strncasecmp(value, choice.bytes, choice.length) == 0)
            return choice.bytes;
    }
    return NULL;
}

static void check_choice(const Option *option, char *value) {
    if (!find_choice(option, value))
        fail(STATUS_USAGE, "--%s cannot be \"%s\"; it is one of: %s", option->name, value,
             option->choices);
    for (; *value; value++)
        *value = (char)tolower((unsigned char)*value);
}

static bool is_long_name(const Command *command, const char *text) {
    Search search = {.name = {text, strcspn(text, "=")}};
    return command &&
           (search_list(&search, command->options) || search_list(&search, global_options));
}

/* As when a script's variable is empty: `--name $name --keep`. */
static bool is_known_option(const Command *command, const char *word) {
    return strncmp(word, "--", 2) == 0 && is_long_name(command, word + 2);
}

/* Takes the option at `words`, and returns the last word that it used. */
static char **take_option(Arguments *arguments, char **words) {
    char *word = *words;
    bool is_long = word[1] == '-';
    /* Else `-data hello` would be the payload "ata" and a name. */
    if (!is_long && is_long_name(arguments->command, word + 1))
        fail(STATUS_USAGE, "a long option has two dashes: write -%.100s", word);
    char *rest = is_long ? strchrnul(word, '=') : word + 2;
    const Option *option = find_option(arguments->command, (Span){word, rest - word});

    char *value = *rest ? rest + (*rest == '=') : NULL;
    if (value && !option->value)
        fail(STATUS_USAGE, "--%s takes no value", option->name);
    bool stands_alone = !option->value ||
                        (option->value_is_optional && !(words[1] && find_choice(option, words[1])));
    if (!value && !stands_alone) {
        value = *++words;
        if (!value || is_known_option(arguments->command, value))
            fail(STATUS_USAGE, "--%s needs a value: --%s %s", option->name, option->name,
                 option->value);
    }
    if (value && option->choices)
        check_choice(option, value);
    if (has_option(arguments, option) && !option->repeatable)
        fail(STATUS_USAGE, "--%s is given twice", option->name);

    arguments->given[arguments->given_count++] =
        (Given){option, value ? value : "", words + 1, arguments->operand_count};
    return words;
}

static void check_against_command(const Arguments *arguments) {
    const Command *command = arguments->command;
    if (arguments->operand_count < command->least_operands)
        fail(STATUS_USAGE, "an argument is missing; usage: tqctl %s %s", command->name,
             command->usage);
    if (arguments->operand_count > command->most_operands)
        fail(STATUS_USAGE, "unexpected argument \"%s\"; usage: tqctl %s %s",
             arguments->operands[command->most_operands], command->name, command->usage);
}

bool word_is_option(const char *word) {
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

/* How many operands are the command's own, before the words of a program that it runs. */
static size_t own_operands(const Command *command) {
    return command->runs_program ? command->operand == OPERAND_QUEUE : ANY_NUMBER;
}

static void take_words(Arguments *arguments, char **word) {
    bool options_ended = false, named = false;
    for (; *word; word++) {
        if (!options_ended && strcmp(*word, "--") == 0) {
            options_ended = true;
            arguments->operands_before_dashes = arguments->operand_count;
            /* Else `work -- sh -c ...` would take "sh" for its queue. */
            if (named && arguments->command->runs_program &&
                arguments->operand_count < own_operands(arguments->command))
                break;
        } else if (!options_ended && word_is_option(*word)) {
            word = take_option(arguments, word);
        } else if (!arguments->command) {
            arguments->command = command_find(*word);
            return;
        } else if (!named) {
            named = true;
        } else {
            arguments->operands[arguments->operand_count++] = *word;
            options_ended |= arguments->operand_count > own_operands(arguments->command);
        }
    }
}

void arguments_parse(Arguments *arguments, int argc, char **argv) {
    *arguments = (Arguments){
        .given = must(calloc(argc + 1, sizeof(Given))),
        .operands = must(calloc(argc + 1, sizeof(char *))),
        .operands_before_dashes = ANY_NUMBER,
    };
    /* Options may come before the command that defines them, so a first pass only finds that. */
    take_words(arguments, argv + (argc > 0));
    arguments->given_count = 0;
    take_words(arguments, argv + (argc > 0));
    if (arguments->command && !has_option(arguments, &help_option) &&
        !has_option(arguments, &version_option))
        check_against_command(arguments);
}

void arguments_free(Arguments *arguments) {
    free(arguments->given);
    free(arguments->operands);
}
