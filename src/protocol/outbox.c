#include "protocol/outbox.h"

bool outbox_add_reply(Outbox *outbox, Span reply, Gate gate) {
    Buffer *buffer = gate.batch ? &outbox->held : &outbox->ready;
    if (!buffer_reserve(buffer, reply.length))
        return false;
    buffer_append(buffer, reply);
    if (!gate.batch)
        return true;
    if (outbox->gate_count == 0 || outbox->gates[outbox->gate_count - 1].batch != gate.batch)
        outbox->gates[outbox->gate_count++] = gate;
    outbox->gates[outbox->gate_count - 1].length += reply.length;
    return true;
}

bool outbox_release(Outbox *outbox, BatchNumber synced) {
    while (outbox->gate_count && outbox->gates[0].batch <= synced) {
        size_t length = outbox->gates[0].length;
        if (!buffer_reserve(&outbox->ready, length))
            return false;
        buffer_append(&outbox->ready, (Span){buffer_span(&outbox->held).bytes, length});
        buffer_consume(&outbox->held, length);
        outbox->gates[0] = outbox->gates[1];
        outbox->gate_count--;
    }
    return true;
}

void outbox_note_event(Outbox *outbox, size_t length_before) {
    outbox->events_end = buffer_length(&outbox->ready);
    outbox->event_bytes += outbox->events_end - length_before;
}

void outbox_consume(Outbox *outbox, size_t length) {
    buffer_consume(&outbox->ready, length);
    outbox->events_end -= length < outbox->events_end ? length : outbox->events_end;
    if (outbox->events_end == 0)
        outbox->event_bytes = 0;
}

void outbox_init(Outbox *outbox, Budget *budget) {
    *outbox = (Outbox){.ready = budget_buffer(budget), .held = budget_buffer(budget)};
}

void outbox_free(Outbox *outbox) {
    buffer_free(&outbox->ready);
    buffer_free(&outbox->held);
    *outbox = (Outbox){.ready = outbox->ready, .held = outbox->held};
}
