/*
 * Among a million timers, nearly every access misses the TLB as well as the cache, and a prefetch
 * holds up what follows until its page is found. Prefetches that come back to back find theirs
 * together, so callers work out a group's addresses first, and then ask for them all.
 */
#pragma once

#include <stddef.h>

#define PREFETCH_GROUP 32

/* Without the asm, GCC takes a function that only prefetches for one that does nothing, and drops
 * the calls to it. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Asks for the first `size` bytes at each address: two lines at most. */
static inline void prefetch_each(const void *const *addresses, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        prefetch(addresses[i]);
    for (size_t i = 0; i < count && size > 1; i++)
        prefetch((const char *)addresses[i] + size - 1);
}
