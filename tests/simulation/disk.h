/* A store in memory: it keeps exactly what has been committed. */
#pragma once

#include "base/buffer.h"
#include "base/treap.h"
#include "engine/engine.h"

typedef struct Disk {
    Buffer meta;
    Treap rows;
    Treap deleted;
} Disk;

void disk_commit(Disk *disk, Span changes);
bool disk_has(const Disk *disk, TimerId id);
bool disk_load(const Disk *disk, Engine *engine);
void disk_free(Disk *disk);
