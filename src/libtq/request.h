/* What the rest of the library needs of a TqRequest. */
#pragma once

#include "libtq/draft.h"
#include "libtq/tq.h"

/* Cuts the request into a draft, whose shape is written to `scratch`. Returns the failure of any
 * setter whose field was not set again. */
int tq_request_draft(const TqRequest *request, Buffer *scratch, Draft *draft);

/* The JSON text of a field; empty if it is not set, or null. */
Span tq_request_value(const TqRequest *request, const char *field);

TqRequest *tq_request_copy(const TqRequest *request);
