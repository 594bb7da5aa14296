#include "tqctl/common/command.h"

#include <strings.h>

#include "base/suggest.h"
#include "tqctl/output/text.h"

const Command *command_find(const char *name) {
    Suggestion suggestion = {.typed = span_of(name)};
    for (size_t at = 0; commands[at]; at++) {
        const Command *command = commands[at];
        if (strcasecmp(command->name, name) == 0 || words_contain(command->aliases, span_of(name)))
            return command;
        suggestion_offer(&suggestion, command->name);
    }
    if (suggestion.best)
        fail(STATUS_USAGE, "unknown command \"%s\"; did you mean \"%s\"?", name, suggestion.best);
    fail(STATUS_USAGE, "unknown command \"%s\"; `tqctl --help` lists the commands", name);
}
