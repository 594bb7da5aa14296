/* A one-dimensional array parameter in PostgreSQL's binary format. All zeros is empty. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

typedef struct Array {
    Buffer bytes;
    uint32_t count;
} Array;

/* All elements must be of one type: bigint or bytea. */
void array_add_integer(Array *array, int64_t value);
void array_add_bytes(Array *array, Span value);

/* The parameter, which is NULL for an empty array. Check `bytes.failed` first. */
Span array_parameter(Array *array);

void array_clear(Array *array);
