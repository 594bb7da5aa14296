#include "calendar/tzif.h"

#include <errno.h>

#include "calendar/text.h"
#include "calendar/tz_rule.h"

#define HEADER_SIZE 44
#define TYPE_SIZE 6

/* Files may hold markers for the dawn of time, which don't fit in microseconds. */
#define FURTHEST_SECOND (INT64_MAX / SECOND / 2)

/* A header and its data. A file of version 1 has one, with 32-bit times; later ones add another. */
typedef struct Block {
    bool is_version_1;
    size_t time_size;
    Span times;
    Span type_indexes;
    Span types;
    Span abbreviations; /* each ends in a NUL */
} Block;

static int64_t signed_at(const char *bytes, size_t size) {
    uint64_t value = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return (int64_t)value;
}

static bool take_block(Span *rest, size_t time_size, Block *block) {
    enum {
        UT_FLAGS,
        STANDARD_FLAGS,
        LEAPS,
        TIMES,
        TYPES,
        CHARACTERS,
        COUNTS
    };
    if (rest->length < HEADER_SIZE || !span_starts_with(*rest, SPAN("TZif")))
        return false;
    const char *header = text_take_bytes(rest, HEADER_SIZE).bytes;
    uint64_t count[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        count[i] = (uint32_t)signed_at(header + 20 + 4 * i, 4);
    uint64_t unused = count[LEAPS] * (time_size + 4) + count[STANDARD_FLAGS] + count[UT_FLAGS];
    if (count[TIMES] * (time_size + 1) + count[TYPES] * TYPE_SIZE + count[CHARACTERS] + unused >
        rest->length)
        return false;
    block->is_version_1 = header[4] == '\0';
    block->time_size = time_size;
    block->times = text_take_bytes(rest, count[TIMES] * time_size);
    block->type_indexes = text_take_bytes(rest, count[TIMES]);
    block->types = text_take_bytes(rest, count[TYPES] * TYPE_SIZE);
    block->abbreviations = text_take_bytes(rest, count[CHARACTERS]);
    text_take_bytes(rest, unused);
    return true;
}

static Micros time_at(const Block *block, size_t index) {
    int64_t second = signed_at(block->times.bytes + index * block->time_size, block->time_size);
    if (second < -FURTHEST_SECOND)
        return INT64_MIN;
    return (second < FURTHEST_SECOND ? second : FURTHEST_SECOND) * SECOND;
}

static int append_type(const Block *block, Micros time, size_t type, Offsets *offsets) {
    if (type >= block->types.length / TYPE_SIZE)
        return EINVAL;
    const char *entry = block->types.bytes + type * TYPE_SIZE;
    Micros offset = signed_at(entry, 4) * SECOND;
    Span rest = block->abbreviations, abbreviation = {0};
    size_t start = (uint8_t)entry[TYPE_SIZE - 1];
    if (start < rest.length) {
        text_take_bytes(&rest, start);
        text_take_until(&rest, '\0', &abbreviation);
    }
    int error = offsets_abbreviate(offsets, offset, abbreviation);
    return error ? error : offsets_append(offsets, time, offset);
}

/* The footer is a rule between two newlines, for the time after the last listed change. */
static int append_footer(Span rest, Micros after, Offsets *offsets) {
    const char *end = text_take(&rest, '\n') ? memchr(rest.bytes, '\n', rest.length) : NULL;
    if (!end)
        return EINVAL;
    Span rule = {rest.bytes, (size_t)(end - rest.bytes)};
    return rule.length ? tz_rule_append(rule, after, offsets) : 0;
}

int tzif_parse(Span file, Offsets *offsets) {
    Block block;
    if (!take_block(&file, 4, &block) || (!block.is_version_1 && !take_block(&file, 8, &block)))
        return EINVAL;
    Micros time = INT64_MIN;
    int error = append_type(&block, time, 0, offsets);
    for (size_t i = 0; i < block.type_indexes.length && !error; i++) {
        time = time_at(&block, i);
        error = append_type(&block, time, (uint8_t)block.type_indexes.bytes[i], offsets);
    }
    return error || block.is_version_1 ? error : append_footer(file, time, offsets);
}
