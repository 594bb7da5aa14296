/* Makes the product's allocations fail. The linker sends its calls here (see local.mk). */
#pragma once

#include "base/dice.h"

typedef struct Scarcity {
    bool applies; /* only while the product's code runs, not the simulation's own */
    long calls;
    long failing_call; /* counted from 1; or 0 */
    int odds;          /* one call in so many fails; or 0 */
    Dice dice;
    long failures;
} Scarcity;

extern Scarcity scarcity;
