/* json-c turns some escaped surrogate pairs into U+FFFD, so it is given them as plain UTF-8. */
#pragma once

#include "base/buffer.h"

/* Appends valid JSON, with its escaped pairs written out. False at a surrogate without a partner.
 */
bool surrogates_append_joined(Buffer *out, Span json);
