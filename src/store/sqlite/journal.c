#include "store/sqlite/journal.h"

#include <endian.h>
#include <inttypes.h>
#include <sys/param.h>

#include "store/sqlite/files.h"
#include "store/sqlite/records.h"

/* Little-endian. */
typedef struct Trailer {
    uint64_t trimmed;
    uint64_t synced;
    uint64_t runs_digest;
} Trailer;

uint64_t journal_read(Journal *journal, Backlog *backlog) {
    Row row;
    Trailer trailer;
    if (!row_last(journal->database, TABLE_JOURNAL, &row) || row.body.length < sizeof trailer)
        fail_damaged("its journal is missing");
    memcpy(&trailer, row.body.bytes + row.body.length - sizeof trailer, sizeof trailer);
    journal->last = journal->trimmed = le64toh(trailer.trimmed);
    journal->synced = le64toh(trailer.synced);
    for (bool found = row_from(journal->database, TABLE_JOURNAL, 0, &row); found;
         found = row_next(journal->database, TABLE_JOURNAL, &row))
        if (row.key != ++journal->last || row.body.length < sizeof trailer ||
            !backlog_add(backlog, (Span){row.body.bytes, row.body.length - sizeof trailer}))
            fail_damaged("row %" PRIu64 " of its journal is missing or malformed", journal->last);
    return le64toh(trailer.runs_digest);
}

void journal_append(Journal *journal, Buffer *records, uint64_t runs_digest) {
    Trailer trailer = {htole64(journal->trimmed), htole64(journal->synced), htole64(runs_digest)};
    records_copy(records, (Span){(const char *)&trailer, sizeof trailer});
    row_put(journal->database, TABLE_JOURNAL, ++journal->last, buffer_span(records));
    buffer_truncate(records, buffer_length(records) - sizeof trailer);
}

/* Freed pages aren't written, so a long row costs little more than the page that it starts in. */
void journal_trim(Journal *journal, uint64_t last, uint64_t budget) {
    for (uint64_t cost = 0; cost < budget && journal->trimmed < last;) {
        uint64_t length = row_length(journal->database, TABLE_JOURNAL, ++journal->trimmed);
        cost += MIN(2 * length, PAGE_BYTES) + length / 8 + 64;
    }
    rows_delete(journal->database, TABLE_JOURNAL, 0, journal->trimmed);
}
