#include "simulation/scarcity.h"

#include <stddef.h>

Scarcity scarcity;

static bool fails(void) {
    if (!scarcity.applies)
        return false;
    bool failing = ++scarcity.calls == scarcity.failing_call ||
                   (scarcity.odds && dice_one_in(&scarcity.dice, scarcity.odds));
    scarcity.failures += failing;
    return failing;
}

#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return fails() ? NULL : __real_##name arguments;                                           \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(strndup, (const char *text, size_t size), (text, size))
WRAP(budget_alloc, (void *budget, size_t size), (budget, size))
