/* Requests that wait to be written: finished lines, and after them at most one open batch.
 *
 * Only neighbours are merged, and the daemon handles a batch in order, so merging never reorders.
 * Adding to the batch reserves the room for its line, so that sealing it cannot fail. */
#pragma once

#include "libtq/draft.h"

typedef struct BatchColumn {
    Role role;
    Buffer values;       /* joined by commas */
    size_t first_length; /* of the first value */
    bool varies;
} BatchColumn;

typedef struct Outbox {
    Buffer lines;
    size_t count; /* requests in the open batch */
    Buffer shape;
    BatchColumn key;
    BatchColumn time;
    BatchColumn payload; /* has one value for as long as the batch shares it */
} Outbox;

/* Returns 1 if the request shares the line, and so the reply, of the one before it; 0 if it starts
 * a line; or -ENOMEM, having added nothing. */
int tq_outbox_add(Outbox *outbox, const Draft *draft);
int tq_outbox_add_line(Outbox *outbox, Span line);

/* Turns the open batch into a line. */
void tq_outbox_seal(Outbox *outbox);
void tq_outbox_clear(Outbox *outbox);

static inline bool tq_outbox_is_empty(const Outbox *outbox) {
    return outbox->count == 0 && buffer_length(&outbox->lines) == 0;
}
