/* A count of bytes held for someone, which also counts towards its parent's. */
#pragma once

#include <stddef.h>

typedef struct Budget {
    size_t used;
    struct Budget *parent;
} Budget;

static inline void budget_charge(Budget *budget, size_t bytes) {
    for (; budget; budget = budget->parent)
        budget->used += bytes;
}

static inline void budget_refund(Budget *budget, size_t bytes) {
    budget_charge(budget, -bytes);
}
