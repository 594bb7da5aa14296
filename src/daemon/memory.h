/* Gives the process's memory back to the system after a peak. */
#pragma once

#include "engine/engine.h"

typedef struct Trimmer {
    size_t peak;    /* of the engine's use, since the last trim */
    size_t settled; /* its use when `due` was set */
    Micros due;     /* or NEVER */
} Trimmer;

void trimmer_init(Trimmer *trimmer);

/* Call after each round of work. Returns when to be called at the latest, or NEVER. */
Micros trimmer_run(Trimmer *trimmer, Engine *engine);
