/* SipHash-1-3: whoever doesn't know the key can't choose texts that collide. */
#pragma once

#include <stdint.h>

#include "base/span.h"

typedef struct SipKey {
    uint64_t words[2];
} SipKey;

uint64_t siphash(SipKey key, Span text);
