#pragma once

/* Asks the cache for a line. Without the asm, GCC takes a function that only prefetches for one
 * that does nothing, and drops the calls to it. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}
