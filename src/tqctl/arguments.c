#include "tqctl/arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/suggest.h"
#include "tqctl/text.h"

#define REPEATABLE (GLOBAL_OPTIONS | WITH(NAME) | WITH(ID))

static OptionSet allowed_options(const Arguments *arguments) {
    return arguments->command ? arguments->command->options | GLOBAL_OPTIONS : ~(OptionSet)0;
}

static const char *help_topic(const Arguments *arguments) {
    return arguments->command ? arguments->command->name : "COMMAND";
}

static OptionId find_long_option(const Arguments *arguments, Span typed) {
    /* The protocol's spelling, max_late, is as good as max-late. */
    char text[64];
    Span name = {text, typed.length < sizeof text ? typed.length : sizeof text};
    for (size_t i = 0; i < name.length; i++)
        text[i] = typed.bytes[i] == '_' ? '-' : tolower((unsigned char)typed.bytes[i]);

    Suggestion suggestion = {.typed = name};
    for (OptionId id = 0; id < OPTION_END; id++) {
        if (span_equal(name, span_of(options[id].name)) || words_contain(options[id].aliases, name))
            return id;
        if (option_set_has(allowed_options(arguments), id))
            suggestion_offer(&suggestion, options[id].name);
    }
    if (suggestion.best)
        fail(STATUS_USAGE, "unknown option --%.*s; did you mean --%s?", (int)typed.length,
             typed.bytes, suggestion.best);
    fail(STATUS_USAGE, "unknown option --%.*s; see `tqctl help %s`", (int)typed.length, typed.bytes,
         help_topic(arguments));
}

static OptionId find_short_option(const Arguments *arguments, const char *word) {
    for (OptionId id = 0; id < OPTION_END; id++)
        if (options[id].letter == word[1] && (options[id].value || !word[2]))
            return id;
    fail(STATUS_USAGE, "unknown option %s; see `tqctl help %s`", word, help_topic(arguments));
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

/* Takes the option at `words`, and returns the last word that it used. */
static char **take_option(Arguments *arguments, char **words) {
    char *word = *words;
    bool is_long = word[1] == '-';
    char *rest = is_long ? strchrnul(word, '=') : word + 2;
    OptionId id = is_long ? find_long_option(arguments, (Span){word + 2, rest - word - 2})
                          : find_short_option(arguments, word);
    const Option *option = &options[id];

    char *value = *rest ? rest + (*rest == '=') : NULL;
    if (value && !option->value)
        fail(STATUS_USAGE, "--%s takes no value", option->name);
    bool stands_alone =
        !option->value || (id == OPTION_DURABLE && !(words[1] && find_choice(option, words[1])));
    if (!value && !stands_alone) {
        value = *++words;
        if (!value)
            fail(STATUS_USAGE, "--%s needs a value: --%s %s", option->name, option->name,
                 option->value);
    }
    if (value && option->choices)
        check_choice(option, value);
    if (has_option(arguments, id) && !option_set_has(REPEATABLE, id))
        fail(STATUS_USAGE, "--%s is given twice", option->name);

    arguments->values[id] = value ? value : "";
    arguments->given[arguments->given_count++] = (Given){id, arguments->values[id]};
    return words;
}

static void check_against_command(const Arguments *arguments) {
    const Command *command = arguments->command;
    for (OptionId id = 0; id < OPTION_END; id++)
        if (has_option(arguments, id) && !option_set_has(allowed_options(arguments), id))
            fail(STATUS_USAGE, "%s has no option --%s; see `tqctl help %s`", command->name,
                 options[id].name, command->name);
    if (arguments->operand_count < command->least_operands)
        fail(STATUS_USAGE, "an argument is missing; usage: tqctl %s %s", command->name,
             command->usage);
    if (arguments->operand_count > command->most_operands)
        fail(STATUS_USAGE, "unexpected argument \"%s\"; usage: tqctl %s %s",
             arguments->operands[command->most_operands], command->name, command->usage);
}

/* A negative number is an operand, as is a dash alone. */
static bool is_option(const char *word) {
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

void arguments_parse(Arguments *arguments, int argc, char **argv) {
    *arguments = (Arguments){
        .given = must(calloc(argc + 1, sizeof(Given))),
        .operands = must(calloc(argc + 1, sizeof(char *))),
    };
    bool options_ended = false;
    for (char **word = argv + (argc > 0); *word; word++) {
        if (!options_ended && strcmp(*word, "--") == 0) {
            options_ended = true;
            /* Else `work -- sh -c ...` would take "sh" for its queue. */
            if (arguments->command && arguments->command->runs_program &&
                arguments->operand_count == 0)
                break;
        } else if (!options_ended && is_option(*word)) {
            word = take_option(arguments, word);
        } else if (!arguments->command) {
            arguments->command = command_find(*word);
        } else {
            arguments->operands[arguments->operand_count++] = *word;
            options_ended |= arguments->command->runs_program && arguments->operand_count > 1;
        }
    }
    if (arguments->command && !has_option(arguments, OPTION_HELP) &&
        !has_option(arguments, OPTION_VERSION))
        check_against_command(arguments);
}

void arguments_free(Arguments *arguments) {
    free(arguments->given);
    free(arguments->operands);
}
