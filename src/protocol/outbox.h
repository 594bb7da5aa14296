/*
 * What waits to go to a client.
 *
 * A reply that reports on the disk is held until its batch is synced, and later replies are held
 * behind it. Events pass them by.
 */
#pragma once

#include "base/budget_buffer.h"
#include "engine/types.h"

typedef struct Gate {
    BatchNumber batch;
    size_t length;    /* of the replies behind it */
    TimerId first_id; /* none of them gives a lower id */
} Gate;

typedef struct Outbox {
    Buffer ready;
    Buffer held;
    Gate gates[2]; /* for the batch being committed, and for the open one */
    size_t gate_count;
    size_t event_bytes; /* added since `ready` last held no event */
    size_t events_end;  /* where in `ready` the last event ends */
} Outbox;

/* `gate.batch` is 0 for a reply that need not wait. False, with nothing added, when out of memory.
 */
bool outbox_add_reply(Outbox *outbox, Span reply, Gate gate);

/* Lets out the replies that waited for batches up to `synced`. False when out of memory. */
bool outbox_release(Outbox *outbox, BatchNumber synced);

/* An event has been written to `ready`, which was `length_before` long. */
void outbox_note_event(Outbox *outbox, size_t length_before);

void outbox_consume(Outbox *outbox, size_t length);

void outbox_init(Outbox *outbox, Budget *budget);

/* Drops what waits. It can be used again. */
void outbox_free(Outbox *outbox);

static inline size_t outbox_length(const Outbox *outbox) {
    return buffer_length(&outbox->ready) + buffer_length(&outbox->held);
}

/* The batch that the last reply waits for, or 0. */
static inline BatchNumber outbox_awaited(const Outbox *outbox) {
    return outbox->gate_count ? outbox->gates[outbox->gate_count - 1].batch : 0;
}
