/*
 * Memory set aside for when the system has no more. Timers could take the last byte, and then no
 * request could be read, not even a cancel. So when work starves, the reserve is freed for the
 * buffers, and the limit on all users is lowered to keep timers out of it.
 */
#pragma once

#include "engine/engine.h"

typedef struct Reserve {
    void *memory; /* never touched, so not resident; NULL while it is lent out */
    size_t usual_limit;
    Micros retry_at;
} Reserve;

void reserve_init(Reserve *reserve, const Limits *limits);

/* Call after each round of work. */
void reserve_run(Reserve *reserve, Engine *engine);
