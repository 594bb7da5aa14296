#include "libtq/outbox.h"

#include <errno.h>

#include "base/limits.h"

/* Together these keep a batch within the protocol's limits: on its items, on its line (a name is at
 * most 512 bytes when escaped), and on its items times its data. */
#define BATCH_ITEMS LARGEST_BATCH
#define BATCH_KEY_BYTES (64 * 1024)
#define BATCH_SHAPE_BYTES 4096
#define BATCH_LISTED_PAYLOAD_BYTES (256 * 1024)
#define BATCH_SHARED_PAYLOAD_BYTES (LARGEST_DURABLE_BATCH_DATA / 2)

#define PUNCTUATION_BYTES 96 /* more than three field names with all their brackets */

static void write_column(Buffer *lines, Column column, bool array) {
    if (column.role == ROLE_NONE)
        return;
    buffer_append(lines, SPAN(",\""));
    buffer_append(lines, tq_role_field(column.role, array));
    buffer_append(lines, array ? SPAN("\":[") : SPAN("\":"));
    buffer_append(lines, column.value);
    if (array)
        buffer_append(lines, SPAN("]"));
}

static void write_line(Buffer *lines, const Draft *draft, bool many_keys, bool many_times,
                       bool many_payloads) {
    buffer_append(lines, draft->shape);
    write_column(lines, draft->key, many_keys);
    write_column(lines, draft->time, many_times);
    write_column(lines, draft->payload, many_payloads);
    buffer_append(lines, SPAN("}\n"));
}

static size_t line_room(const Draft *draft) {
    return draft->shape.length + draft->key.value.length + draft->time.value.length +
           draft->payload.value.length + PUNCTUATION_BYTES;
}

static Span column_first(const BatchColumn *column) {
    return (Span){buffer_span(&column->values).bytes, column->first_length};
}

void tq_outbox_seal(Outbox *outbox) {
    if (outbox->count == 0)
        return;

    BatchColumn *key = &outbox->key, *time = &outbox->time, *payload = &outbox->payload;
    Draft whole = {
        .shape = buffer_span(&outbox->shape),
        .key = {key->role, buffer_span(&key->values)},
        .time = {time->role, time->varies ? buffer_span(&time->values) : column_first(time)},
        .payload = {payload->role, buffer_span(&payload->values)},
    };
    write_line(&outbox->lines, &whole, outbox->count > 1, time->varies, payload->varies);

    outbox->count = 0;
    buffer_truncate(&outbox->shape, 0);
    buffer_truncate(&key->values, 0);
    buffer_truncate(&time->values, 0);
    buffer_truncate(&payload->values, 0);
}

static void column_add(BatchColumn *column, Column item, bool first) {
    if (first) {
        column->role = item.role;
        column->first_length = item.value.length;
        column->varies = false;
    } else {
        column->varies = column->varies || !span_equal(column_first(column), item.value);
        buffer_append(&column->values, SPAN(","));
    }
    buffer_append(&column->values, item.value);
}

/* The second request settles whether a batch shares one payload or lists them. Without names, it is
 * the list of payloads that says how many timers there are. */
static bool can_share_payload(const Outbox *outbox, const Draft *draft) {
    return outbox->count > 0 && !outbox->payload.varies && draft->key.role != ROLE_NONE &&
           span_equal(column_first(&outbox->payload), draft->payload.value);
}

static bool batch_takes_payload(const Outbox *outbox, const Draft *draft) {
    const BatchColumn *payload = &outbox->payload;
    if (payload->role != draft->payload.role)
        return false;
    if (can_share_payload(outbox, draft))
        return outbox->count * payload->first_length < BATCH_SHARED_PAYLOAD_BYTES;
    return (outbox->count == 1 || payload->varies) &&
           buffer_length(&payload->values) < BATCH_LISTED_PAYLOAD_BYTES;
}

static bool batch_takes(const Outbox *outbox, const Draft *draft) {
    return outbox->count < BATCH_ITEMS && buffer_length(&outbox->key.values) < BATCH_KEY_BYTES &&
           outbox->key.role == draft->key.role && outbox->time.role == draft->time.role &&
           span_equal(buffer_span(&outbox->shape), draft->shape) &&
           batch_takes_payload(outbox, draft);
}

static int batch_add(Outbox *outbox, const Draft *draft) {
    if (!batch_takes(outbox, draft))
        tq_outbox_seal(outbox);

    bool first = outbox->count == 0;
    size_t listed = buffer_length(&outbox->key.values) + buffer_length(&outbox->time.values) +
                    buffer_length(&outbox->payload.values);
    if (!buffer_reserve(&outbox->lines, listed + line_room(draft)) ||
        !buffer_reserve(&outbox->key.values, draft->key.value.length + 1) ||
        !buffer_reserve(&outbox->time.values, draft->time.value.length + 1) ||
        !buffer_reserve(&outbox->payload.values, draft->payload.value.length + 1) ||
        (first && !buffer_reserve(&outbox->shape, draft->shape.length)))
        return -ENOMEM;

    if (first)
        buffer_append(&outbox->shape, draft->shape);
    column_add(&outbox->key, draft->key, first);
    column_add(&outbox->time, draft->time, first);
    if (!can_share_payload(outbox, draft)) {
        column_add(&outbox->payload, draft->payload, first);
        outbox->payload.varies = !first;
    }
    outbox->count++;
    return !first;
}

int tq_outbox_add(Outbox *outbox, const Draft *draft) {
    bool has_list = draft->key.role != ROLE_NONE || draft->payload.role != ROLE_NONE;
    if (!draft->alone && has_list && draft->shape.length <= BATCH_SHAPE_BYTES)
        return batch_add(outbox, draft);

    tq_outbox_seal(outbox);
    if (!buffer_reserve(&outbox->lines, line_room(draft)))
        return -ENOMEM;
    write_line(&outbox->lines, draft, false, false, false);
    return 0;
}

int tq_outbox_add_line(Outbox *outbox, Span line) {
    tq_outbox_seal(outbox);
    if (!buffer_reserve(&outbox->lines, line.length + 1))
        return -ENOMEM;
    buffer_append(&outbox->lines, line);
    buffer_append(&outbox->lines, SPAN("\n"));
    return 0;
}

void tq_outbox_clear(Outbox *outbox) {
    buffer_free(&outbox->lines);
    buffer_free(&outbox->shape);
    buffer_free(&outbox->key.values);
    buffer_free(&outbox->time.values);
    buffer_free(&outbox->payload.values);
    outbox->count = 0;
}
