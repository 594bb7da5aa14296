#include "timer/options.h"

#define OPTION_RULE(id, member, kind, least, traits) {KIND_##kind, traits, least},
const OptionRule option_rules[OPTION_COUNT] = {TIMER_OPTIONS(OPTION_RULE)};

bool options_match(const TimerOptions *a, const TimerOptions *b) {
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (!(option_rules[option].traits & DERIVED) && a->values[option] != b->values[option])
            return false;
    return true;
}
