/*
 * Ids come from one counter that never goes back, not even across a crash. A stale
 * id therefore finds nothing, and can never hit a later timer. Receipts share the counter.
 */
#pragma once

#include "base/table.h"

typedef uint64_t TimerId;

/* Enough for four years at a million a second. */
#define TIMER_ID_BITS 47
#define TIMER_ID_LIMIT (UINT64_C(1) << TIMER_ID_BITS)

/* A one-to-one scramble that spreads consecutive ids evenly. Walks go in this order. */
static inline uint64_t timer_id_rank(TimerId id) {
    return id * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint32_t timer_id_hash(TimerId id) {
    return table_hash(timer_id_rank(id));
}
