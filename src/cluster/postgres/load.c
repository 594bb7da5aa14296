#include "cluster/postgres/load.h"

#include "cluster/clock.h"
#include "record/record.h"
#include "store/child.h"

#define COPY_HEADER_LENGTH 19

/* A database that has lost commits has lost their reservations of ids too. So a takeover skips a
 * block, and one more id for each microsecond since the last commit that is known. */
#define IDS_SKIPPED (UINT64_C(1) << 26)

typedef struct Load {
    Writer *writer;
    Resumption resumption;
    size_t header_left;
} Load;

static Span take_bytes(Reader *in, size_t length) {
    if (length > (size_t)(in->end - in->at) && !reader_fail(in))
        return SPAN("");
    in->at += length;
    return (Span){in->at - length, length};
}

static uint64_t big_endian(Span bytes) {
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.length; i++)
        value = value << 8 | (uint8_t)bytes.bytes[i];
    return value;
}

static Span take_field(Reader *in) {
    return take_bytes(in, (size_t)big_endian(take_bytes(in, 4)));
}

/* All leaders count as running in one boot, so the daemon takes the base as it stands. */
static void send_meta(Load *load, Change change) {
    Meta meta;
    Buffer record = {0};
    change.kind = CHANGE_META;
    if (!record_read_meta(&change, &meta))
        child_exit(STORE_FENCED, "row 0 of tqd.record is damaged");
    meta.timeline.base = load->resumption.base;
    meta.id_ceiling += IDS_SKIPPED + (uint64_t)load->resumption.downtime;
    record_write_meta(&record, &meta);
    Reader in = reader_of(buffer_span(&record));
    if (!change_take(&in, &change))
        child_exit(STORE_FENCED, "out of memory");
    child_send_record(&change);
    buffer_free(&record);
}

static void take_row(void *context, Span row) {
    Load *load = context;
    if (clock_now() - load->writer->committed_at >= LEASE_RENEWAL)
        writer_renew(load->writer);
    if (row.length == 0)
        return;
    Reader in = reader_of(row);
    take_bytes(&in, load->header_left);
    load->header_left = 0;
    if (big_endian(take_bytes(&in, 2)) == UINT16_MAX)
        return; /* the trailer */
    Change change = {.kind = CHANGE_PUT, .id = big_endian(take_field(&in))};
    change.progress = take_field(&in);
    change.definition = take_field(&in);
    if (in.failed)
        child_exit(STORE_FENCED, "tqd.record has a malformed row");
    if (change.id == 0)
        send_meta(load, change);
    else
        child_send_record(&change);
    load->writer->rows.highest_id = change.id;
}

void load_all(Writer *writer, Resumption resumption) {
    static const char sql[] = "SET LOCAL enable_sort = off; SET LOCAL jit = off; "
                              "SET LOCAL statement_timeout = 0; "
                              "COPY (SELECT id, progress, definition FROM tqd.record ORDER BY id) "
                              "TO STDOUT (FORMAT binary)";
    Load load = {writer, resumption, COPY_HEADER_LENGTH};
    Database reader = {.url = writer->database.url, .application = "tqd-load"};
    if (!database_copy(&reader, sql, take_row, &load))
        child_exit(STORE_FENCED, reader.problem.text);
    database_close(&reader);
}
