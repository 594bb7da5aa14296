/* Turns one JSON text into TqMessages, in a single pass and with no allocation once warm.
 *
 * A message is a node in an array that holds the whole value in document order, so the first part
 * of a container is the node after it. Strings are decoded in place in a copy of the text, which
 * leaves the original for byte-exact spans and means that no getter can fail.
 *
 * The reader is safe on any bytes, but it is no validator: it reads what the daemon wrote, or what
 * json_scan has passed. */
#pragma once

#include "base/span.h"
#include "libtq/tq.h"

struct TqMessage {
    Span json;
    Span string;   /* decoded; no bytes unless the value is a string */
    Span key;      /* decoded; no bytes unless the value is a member */
    uint32_t next; /* nodes from here to the next sibling, 0 for the last */
    bool has_parts;
    bool skips_data; /* it is from the daemon, so a "data" within it has no parts */
};

typedef struct Reader {
    TqMessage *nodes; /* nodes[0] is the text last read */
    size_t node_capacity;
    char *copy;
    size_t copy_capacity;
} Reader;

/* The nodes last while `json` does, and until the next read. Fails with -EBADMSG or -ENOMEM. */
int tq_reader_read(Reader *reader, Span json);
void tq_reader_clear(Reader *reader);

/* A message that owns its text, for tq_message_free(). `skips_data` is as in TqMessage. */
int tq_reader_read_owned(Span json, bool skips_data, TqMessage **message);
