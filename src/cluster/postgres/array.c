#include "cluster/postgres/array.h"

#include <endian.h>

#define BYTEA_OID 17
#define BIGINT_OID 20

typedef struct ArrayHeader {
    uint32_t dimensions, has_nulls, element_type, count, first_index;
} ArrayHeader;

static void add(Array *array, uint32_t type, Span value) {
    if (array->count++ == 0) {
        ArrayHeader header = {htobe32(1), 0, htobe32(type), 0, htobe32(1)};
        buffer_append(&array->bytes, (Span){(const char *)&header, sizeof header});
    }
    uint32_t length = htobe32((uint32_t)value.length);
    buffer_append(&array->bytes, (Span){(const char *)&length, sizeof length});
    buffer_append(&array->bytes, value);
}

void array_add_integer(Array *array, int64_t value) {
    uint64_t bytes = htobe64((uint64_t)value);
    add(array, BIGINT_OID, (Span){(const char *)&bytes, sizeof bytes});
}

void array_add_bytes(Array *array, Span value) {
    add(array, BYTEA_OID, value);
}

Span array_parameter(Array *array) {
    if (array->count == 0)
        return (Span){NULL, 0};
    uint32_t count = htobe32(array->count);
    memcpy(array->bytes.memory + offsetof(ArrayHeader, count), &count, sizeof count);
    return buffer_span(&array->bytes);
}

void array_clear(Array *array) {
    if (array->count == 0)
        buffer_shrink(&array->bytes);
    buffer_truncate(&array->bytes, 0);
    array->count = 0;
}
