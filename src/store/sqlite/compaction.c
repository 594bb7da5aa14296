#include "store/sqlite/compaction.h"

#include <unistd.h>

#include "store/sqlite/names.h"

#define SLICE (2 * SLICE_MOST)
#define ROW_WORK 256 /* what a row counts for, besides its bytes */

static void begin(Compaction *compaction) {
    *compaction = (Compaction){0};
    database_begin_draft(&compaction->draft);
    compaction->file = files_open_draft();
}

void compaction_abandon(Compaction *compaction) {
    if (!compaction_is_copying(compaction))
        return;
    database_close(&compaction->draft);
    unlink(DRAFT_NAME);
    compaction->leftover = compaction->file;
}

/* True when no row is left. */
static bool copy_some(Compaction *compaction, Database *database) {
    uint64_t work = 0;
    for (Table table = 0; table <= TABLE_RUNS; table++) {
        Row row;
        for (bool found = row_from(database, table, compaction->next_keys[table], &row); found;
             found = row_next(database, table, &row)) {
            if (work >= SLICE)
                return false;
            row_put(&compaction->draft, table, row.key, row.body);
            compaction->next_keys[table] = row.key + 1;
            work += ROW_WORK + row.body.length;
        }
    }
    return true;
}

static void finish(Compaction *compaction, Space *space, Sizes sizes) {
    database_finish_draft(&compaction->draft);
    space_close(space);
    compaction->leftover = space->files->database;
    files_adopt_draft(space->files, compaction->file);
    space_reopen(space, sizes);
}

bool compaction_advance(Compaction *compaction, Space *space, Contents contents) {
    if (compaction->leftover.size) {
        file_discard_some(&compaction->leftover);
        return true;
    }
    if (!compaction_is_copying(compaction))
        begin(compaction);
    /* The new file must keep every promise that the old one made. */
    Sizes sizes = space_needed(space, contents);
    if (!file_grow(&compaction->file, sizes.database)) {
        compaction_abandon(compaction);
        while (!file_discard_some(&compaction->leftover))
            continue;
        return false;
    }
    if (copy_some(compaction, space->database))
        finish(compaction, space, sizes);
    else
        file_sync(&compaction->file); /* so that the last sync is short too */
    return true;
}
