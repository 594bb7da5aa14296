#include "store/sqlite/backlog.h"

#include <stdlib.h>
#include <sys/param.h>

#include "store/sqlite/records.h"

#define CHUNK_ENTRIES 8192
#define CHUNK_BYTES (256 * 1024)
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

typedef struct Entry {
    uint64_t id;
    uint32_t offset;
    uint32_t length;
} Entry;

struct Chunk {
    size_t length;
    size_t capacity;
    size_t count;
    size_t taken;
    Entry entries[CHUNK_ENTRIES];
    char records[];
};

static void sort_by_digit(const Entry *from, Entry *to, size_t count, unsigned shift) {
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].id >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].id >> shift) % DIGITS]++] = from[i];
}

/* A radix sort: it is stable, and several times as fast here as qsort. */
static void chunk_sort(Chunk *chunk) {
    static Entry spare[CHUNK_ENTRIES];
    Entry *from = chunk->entries;
    uint64_t varying_bits = 0;
    bool sorted = true;
    for (size_t i = 1; i < chunk->count; i++) {
        varying_bits |= from[i].id ^ from[0].id;
        sorted &= from[i - 1].id <= from[i].id;
    }
    for (unsigned shift = 0; !sorted && shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % DIGITS == 0)
            continue;
        Entry *to = from == spare ? chunk->entries : spare;
        sort_by_digit(from, to, chunk->count, shift);
        from = to;
    }
    if (from == spare)
        memcpy(chunk->entries, spare, chunk->count * sizeof *spare);
}

static Chunk *chunk_with_room(Backlog *backlog, size_t length) {
    if (backlog->chunk_count) {
        Chunk *last = backlog->chunks[backlog->chunk_count - 1];
        if (last->count < CHUNK_ENTRIES && last->capacity - last->length >= length)
            return last;
        chunk_sort(last);
    }
    Chunk *chunk = must_have(malloc(sizeof *chunk + CHUNK_BYTES + length));
    memset(chunk, 0, offsetof(Chunk, entries));
    chunk->capacity = CHUNK_BYTES + length;
    backlog->chunks =
        must_have(reallocarray(backlog->chunks, backlog->chunk_count + 1, sizeof(Chunk *)));
    backlog->chunks[backlog->chunk_count++] = chunk;
    return chunk;
}

bool backlog_add(Backlog *backlog, Span records) {
    Reader in = reader_of(records);
    Span record;
    for (Change change; records_take(&in, &change, &record); backlog->count++) {
        Chunk *chunk = chunk_with_room(backlog, record.length);
        chunk->entries[chunk->count++] =
            (Entry){change.id, (uint32_t)chunk->length, (uint32_t)record.length};
        memcpy(chunk->records + chunk->length, record.bytes, record.length);
        chunk->length += record.length;
        backlog->puts += change.kind == CHANGE_PUT;
        backlog->longest = MAX(backlog->longest, record.length);
        backlog->top_id = MAX(backlog->top_id, change.id);
    }
    backlog->bytes += records.length;
    return !in.failed;
}

uint64_t backlog_size(const Backlog *backlog) {
    return backlog->bytes + backlog->count * sizeof(Entry);
}

static bool comes_first(ChunkCursor a, ChunkCursor b) {
    return (a.id < b.id) | ((a.id == b.id) & (a.age < b.age));
}

static void heap_sink(Backlog *backlog, size_t at, ChunkCursor cursor) {
    ChunkCursor *heap = backlog->heap;
    for (size_t child; (child = 2 * at + 1) < backlog->heap_count; at = child) {
        if (child + 1 < backlog->heap_count)
            child += comes_first(heap[child + 1], heap[child]);
        if (comes_first(cursor, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = cursor;
}

static void begin_reading(Backlog *backlog) {
    chunk_sort(backlog->chunks[backlog->chunk_count - 1]);
    backlog->heap = must_have(calloc(backlog->chunk_count, sizeof *backlog->heap));
    backlog->heap_count = backlog->chunk_count;
    for (size_t age = backlog->chunk_count; age-- > 0;)
        heap_sink(backlog, age, (ChunkCursor){backlog->chunks[age]->entries[0].id, age});
}

uint64_t backlog_next_id(Backlog *backlog) {
    if (!backlog->heap && backlog->chunk_count)
        begin_reading(backlog);
    return backlog->heap && backlog->heap_count ? backlog->heap[0].id : BACKLOG_END;
}

static Change take_one(Backlog *backlog) {
    size_t age = backlog->heap[0].age;
    Chunk *chunk = backlog->chunks[age];
    Entry entry = chunk->entries[chunk->taken++];
    if (chunk->taken < chunk->count) {
        const Entry *next = &chunk->entries[chunk->taken];
        __builtin_prefetch(chunk->records + next->offset);
        heap_sink(backlog, 0, (ChunkCursor){next->id, age});
    } else {
        backlog->heap_count--;
        heap_sink(backlog, 0, backlog->heap[backlog->heap_count]);
    }
    Reader in = reader_of((Span){chunk->records + entry.offset, entry.length});
    Change change = {0};
    change_take(&in, &change);
    return change;
}

Change backlog_take(Backlog *backlog) {
    if (!backlog->heap)
        begin_reading(backlog);
    Change net = take_one(backlog);
    while (backlog->heap_count && backlog->heap[0].id == net.id) {
        Change later = take_one(backlog);
        change_combine(&net, &later);
    }
    return net;
}

void backlog_rewind(Backlog *backlog) {
    for (size_t i = 0; i < backlog->chunk_count; i++)
        backlog->chunks[i]->taken = 0;
    free(backlog->heap);
    backlog->heap = NULL;
    backlog->heap_count = 0;
}

void backlog_clear(Backlog *backlog) {
    for (size_t i = 0; i < backlog->chunk_count; i++)
        free(backlog->chunks[i]);
    free(backlog->chunks);
    free(backlog->heap);
    *backlog = (Backlog){0};
}
