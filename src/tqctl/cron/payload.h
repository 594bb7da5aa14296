/* Writes a payload, which is a JSON object, one field at a time. All zeros is a new one. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "tqctl/worker/strings.h"

typedef struct Payload {
    Buffer json;
} Payload;

void payload_text(Payload *payload, const char *field, Span text);
void payload_number(Payload *payload, const char *field, int64_t number);
/* These leave out a field that is false or empty. */
void payload_flag(Payload *payload, const char *field, bool value);
void payload_strings(Payload *payload, const char *field, const Strings *strings);

/* Ends one that has a field. The caller frees the text. */
char *payload_finish(Payload *payload);
