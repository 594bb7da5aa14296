/* JSON values, written straight into a Buffer. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

#define JSON_INTEGER_MAX 20

/* With its quotes. Bytes that aren't UTF-8 become U+FFFD, so the result is always valid JSON. */
void json_write_string(Buffer *out, Span text);

void json_write_integer(Buffer *out, int64_t value);
