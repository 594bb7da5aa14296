#include "libtq/outbox.h"

#include <errno.h>

/* Together these keep a batch within the protocol's limits: on its items, on its line (a name is at
 * most 512 bytes when escaped), and on its items times its data. */
#define BATCH_ITEMS 1024
#define BATCH_KEY_BYTES (64 * 1024)
#define BATCH_SHAPE_BYTES 4096

#define PUNCTUATION_BYTES 64 /* more than two field names with all their brackets */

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

static void write_line(Buffer *lines, const Draft *draft, bool many_keys, bool many_times) {
    buffer_append(lines, draft->shape);
    write_column(lines, draft->key, many_keys);
    write_column(lines, draft->time, many_times);
    buffer_append(lines, SPAN("}\n"));
}

static size_t line_room(const Draft *draft) {
    return draft->shape.length + draft->key.value.length + draft->time.value.length +
           PUNCTUATION_BYTES;
}

static Span column_first(const BatchColumn *column) {
    return (Span){buffer_span(&column->values).bytes, column->first_length};
}

void tq_outbox_seal(Outbox *outbox) {
    if (outbox->count == 0)
        return;

    BatchColumn *key = &outbox->key, *time = &outbox->time;
    Draft whole = {
        .shape = buffer_span(&outbox->shape),
        .key = {key->role, buffer_span(&key->values)},
        .time = {time->role, time->varies ? buffer_span(&time->values) : column_first(time)},
    };
    write_line(&outbox->lines, &whole, outbox->count > 1, time->varies);

    outbox->count = 0;
    buffer_truncate(&outbox->shape, 0);
    buffer_truncate(&key->values, 0);
    buffer_truncate(&time->values, 0);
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

static bool batch_takes(const Outbox *outbox, const Draft *draft) {
    return outbox->count < BATCH_ITEMS && buffer_length(&outbox->key.values) < BATCH_KEY_BYTES &&
           outbox->key.role == draft->key.role && outbox->time.role == draft->time.role &&
           span_equal(buffer_span(&outbox->shape), draft->shape);
}

static int batch_add(Outbox *outbox, const Draft *draft) {
    if (!batch_takes(outbox, draft))
        tq_outbox_seal(outbox);

    bool first = outbox->count == 0;
    size_t listed = buffer_length(&outbox->key.values) + buffer_length(&outbox->time.values);
    if (!buffer_reserve(&outbox->lines, listed + line_room(draft)) ||
        !buffer_reserve(&outbox->key.values, draft->key.value.length + 1) ||
        !buffer_reserve(&outbox->time.values, draft->time.value.length + 1) ||
        (first && !buffer_reserve(&outbox->shape, draft->shape.length)))
        return -ENOMEM;

    if (first)
        buffer_append(&outbox->shape, draft->shape);
    column_add(&outbox->key, draft->key, first);
    column_add(&outbox->time, draft->time, first);
    outbox->count++;
    return !first;
}

int tq_outbox_add(Outbox *outbox, const Draft *draft) {
    if (!draft->alone && draft->key.role != ROLE_NONE && draft->shape.length <= BATCH_SHAPE_BYTES)
        return batch_add(outbox, draft);

    tq_outbox_seal(outbox);
    if (!buffer_reserve(&outbox->lines, line_room(draft)))
        return -ENOMEM;
    write_line(&outbox->lines, draft, false, false);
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
    outbox->count = 0;
}
