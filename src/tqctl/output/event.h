#pragma once

#include <stdio.h>

#include "tqctl/output/message.h"

/* An "expired" or "observed" event, as one line that is meant for standard output. */
void event_write(FILE *out, const TqMessage *event, bool as_json);
