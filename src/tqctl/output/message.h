/* The fields of the daemon's replies and events, ready to be printed. */
#pragma once

#include "base/span.h"
#include "libtq/tq.h"

/* A field's text or JSON, or the message's own for NULL. Empty if there is none. */
Span message_text(const TqMessage *message, const char *field);
Span message_json(const TqMessage *message, const char *field);
/* "data" as a command or a person gets it: a string's text, and any other value as JSON. */
Span message_payload(const TqMessage *message);
/* Whether libtq made up this error, because the daemon has gone. */
bool message_is_connection_lost(const TqMessage *message);

static inline long long message_number(const TqMessage *message, const char *field) {
    return tq_message_get_integer(message, field, 0);
}
