#include "protocol/surrogates.h"

#include <stdint.h>

#define ESCAPE_LENGTH 6
#define HIGH 0xd800
#define LOW 0xdc00

/* The code unit of a \u escape at `at`, or 0 if there is none. */
static uint32_t unit_at(const char *at) {
    if (at[0] != '\\' || at[1] != 'u')
        return 0;
    uint32_t unit = 0;
    for (int i = 2; i < ESCAPE_LENGTH; i++)
        unit = unit << 4 | (uint32_t)(at[i] <= '9' ? at[i] - '0' : (at[i] | 0x20) - 'a' + 10);
    return unit;
}

static bool is_half(uint32_t unit, uint32_t kind) {
    return (unit & 0xfc00) == kind;
}

static void append_pair(Buffer *out, uint32_t high, uint32_t low) {
    uint32_t point = 0x10000 + ((high - HIGH) << 10) + (low - LOW);
    char bytes[] = {(char)(0xf0 | point >> 18), (char)(0x80 | (point >> 12 & 0x3f)),
                    (char)(0x80 | (point >> 6 & 0x3f)), (char)(0x80 | (point & 0x3f))};
    buffer_append(out, (Span){bytes, sizeof bytes});
}

bool surrogates_append_joined(Buffer *out, Span json) {
    const char *copied = json.bytes;
    const char *end = json.bytes + json.length;
    for (const char *at = copied; (at = memchr(at, '\\', (size_t)(end - at)));) {
        uint32_t unit = unit_at(at);
        if (!is_half(unit, HIGH) && !is_half(unit, LOW)) {
            at += 2;
            continue;
        }
        if (is_half(unit, LOW) || !is_half(unit_at(at + ESCAPE_LENGTH), LOW))
            return false;
        buffer_append(out, (Span){copied, (size_t)(at - copied)});
        append_pair(out, unit, unit_at(at + ESCAPE_LENGTH));
        copied = at += 2 * ESCAPE_LENGTH;
    }
    buffer_append(out, (Span){copied, (size_t)(end - copied)});
    return true;
}
