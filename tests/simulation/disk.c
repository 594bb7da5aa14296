#include "simulation/disk.h"

#include <stdlib.h>

#include "engine/snapshot.h"
#include "support/suite.h"

typedef struct Row {
    TreapNode by_id;
    Buffer progress;
    Buffer definition;
} Row;

static Row *find_in(const Treap *rows, TimerId id) {
    TreapNode *node = treap_lower_bound(rows, (int64_t)id);
    return node && node->key == (int64_t)id ? (Row *)node : NULL;
}

static void replace(Buffer *buffer, Span bytes) {
    buffer_truncate(buffer, 0);
    buffer_append(buffer, bytes);
}

static void delete_row(Disk *disk, Row *row) {
    treap_remove(&disk->rows, &row->by_id);
    buffer_free(&row->progress);
    buffer_free(&row->definition);
    treap_insert(&disk->deleted, &row->by_id, row->by_id.key);
}

static void apply(Disk *disk, const Change *change) {
    Row *row = find_in(&disk->rows, change->id);
    if (change->kind == CHANGE_PUT && !row) {
        REQUIRE(!find_in(&disk->deleted, change->id), "an id was stored again after its end");
        row = calloc(1, sizeof *row);
        treap_insert(&disk->rows, &row->by_id, (int64_t)change->id);
    }
    if (change->kind == CHANGE_PUT)
        replace(&row->definition, change->definition);
    if (change->kind == CHANGE_META)
        replace(&disk->meta, change->progress);
    else if (row && change->kind == CHANGE_DELETE)
        delete_row(disk, row);
    else if (row)
        replace(&row->progress, change->progress);
}

void disk_commit(Disk *disk, Span changes) {
    Reader in = reader_of(changes);
    for (Change change; change_take(&in, &change);)
        apply(disk, &change);
    REQUIRE(!in.failed, "a batch is malformed");
}

bool disk_has(const Disk *disk, TimerId id) {
    return find_in(&disk->rows, id) != NULL;
}

bool disk_load(const Disk *disk, Engine *engine) {
    Problem problem;
    bool loaded =
        !buffer_length(&disk->meta) ||
        engine_load(engine, &(Change){.kind = CHANGE_META, .progress = buffer_span(&disk->meta)},
                    &problem);
    for (TreapNode *node = disk->rows.first; node && loaded; node = treap_next(node)) {
        const Row *row = (const Row *)node;
        loaded = engine_load(engine,
                             &(Change){CHANGE_PUT, (TimerId)node->key, buffer_span(&row->progress),
                                       buffer_span(&row->definition)},
                             &problem);
    }
    REQUIRE(loaded || strstr(problem.text, "memory"), "%s", problem.text);
    return loaded;
}

void disk_free(Disk *disk) {
    while (disk->rows.first)
        delete_row(disk, (Row *)disk->rows.first);
    for (TreapNode *node; (node = disk->deleted.first); free(node))
        treap_remove(&disk->deleted, node);
    buffer_free(&disk->meta);
}
