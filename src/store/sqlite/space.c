#include "store/sqlite/space.h"

#include <sys/param.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

#define ROOM_WANTED MIB
#define ROOM_LEAST (16 * KIB)
#define RESERVE_BASE (256 * KIB)
#define EDIT_BYTES 32      /* reserved for each timer: a DELETE or PROGRESS in one batch */
#define PROGRESS_GROWTH 12 /* reserved for each timer: its progress may get longer */
#define BATCH_MOST (9 * MIB)
#define TRANSACTION_OVERHEAD (12 * PAGE_BYTES) /* inner pages that change with the rows */
#define MOST_BLANKED (4 * MIB)

/* A PUT lies in the journal and in the runs at once, and adds to the reserve. */
#define DATABASE_BYTES_PER_PUT_BYTE 3

/* A disk with less than this is full. The store's own growth stops at twice as much. */
#define DISK_FULL (64 * KIB)

/* Reserving for the largest batch would cost 36 MiB, so on such a disk ROOM_AMPLE is on trust. */
#define DISK_AMPLE (256 * MIB)

typedef struct Sizes {
    uint64_t database;
    uint64_t log;
} Sizes;

static uint64_t excess(uint64_t amount, uint64_t over) {
    return amount > over ? amount - over : 0;
}

static uint64_t as_pages(uint64_t bytes) {
    return bytes + bytes / 32;
}

/* A row leaves at worst a quarter of its pages unused. */
static uint64_t after_fold(const Space *space, Duties duties) {
    return space->use.used + space->unmeasured + duties.unfolded + duties.unfolded / 3;
}

static Sizes sizes_for(const Space *space, Duties duties, uint64_t room) {
    uint64_t edits = MIN(EDIT_BYTES * duties.timers, BATCH_MOST);
    uint64_t reserve = RESERVE_BASE + edits + PROGRESS_GROWTH * duties.timers;
    return (Sizes){
        after_fold(space, duties) + reserve + room * DATABASE_BYTES_PER_PUT_BYTE,
        RESERVE_BASE + as_pages(edits + room),
    };
}

static Sizes in_whole_pages(Sizes sizes) {
    return (Sizes){roundup(sizes.database, PAGE_BYTES), roundup(sizes.log, PAGE_BYTES)};
}

/* Growing in steps keeps it off the path of nearly every commit. */
static Sizes with_slack(Sizes sizes) {
    return in_whole_pages((Sizes){sizes.database + sizes.database / 8, sizes.log + sizes.log / 8});
}

static void note_capacity(Space *space) {
    space->database_capacity = MIN(space->files->database.size, space->size_limit);
    space->log_capacity = MIN(space->files->log.size, space->size_limit);
    database_set_limit(space->database, space->database_capacity);
}

void space_measure(Space *space) {
    files_measure(space->files);
    space->use = database_use(space->database);
    space->unmeasured = 0;
    space->disk_free = file_disk_free(&space->files->database);
    space->size_limit = file_size_limit();
    note_capacity(space);
}

void space_note_commit(Space *space, uint64_t batch_bytes) {
    space->unmeasured += as_pages(batch_bytes) + PAGE_BYTES;
}

static bool holds(const Space *space, Sizes sizes) {
    return sizes.database <= space->database_capacity && sizes.log <= space->log_capacity;
}

/* Checks first, so that one file doesn't take what is of no use without the other. */
static bool grow(Space *space, Sizes sizes, uint64_t leave_free) {
    if (holds(space, sizes))
        return true;
    Files *files = space->files;
    Sizes old = {files->database.size, files->log.size};
    sizes = in_whole_pages(sizes);
    uint64_t more = excess(sizes.database, old.database) + excess(sizes.log, old.log);
    if (more + leave_free > space->disk_free || MAX(sizes.database, sizes.log) > space->size_limit)
        return false;
    bool grown = file_grow(&files->database, sizes.database) && file_grow(&files->log, sizes.log);
    /* SQLite calls it damage if a power cut leaves the file much shorter than its log expects. */
    if (files->database.size > old.database)
        file_sync(&files->database);
    if (files->log.size > old.log && old.log < MOST_BLANKED)
        file_blank(&files->log, old.log);
    space_measure(space);
    return grown;
}

void space_note_disk(Space *space, Duties duties) {
    if (!space->disk_full)
        space->timers_when_filled = duties.timers;
    space->disk_full = space->disk_free < DISK_FULL;
}

void space_provide(Space *space, Duties duties) {
    Sizes wanted = sizes_for(space, duties, ROOM_WANTED);
    if (holds(space, wanted) || grow(space, with_slack(wanted), 2 * DISK_FULL))
        return;
    for (uint64_t room = ROOM_WANTED / 2; room >= ROOM_LEAST; room /= 2)
        if (grow(space, sizes_for(space, duties, room), 2 * DISK_FULL))
            return;
    grow(space, sizes_for(space, duties, 0), 0);
}

uint64_t space_room(const Space *space, Duties duties) {
    /* Say at once that the disk is full, until cancelling has made real room inside the files. */
    if (space->disk_full &&
        duties.timers >= space->timers_when_filled - space->timers_when_filled / 8)
        return 0;
    Sizes kept = sizes_for(space, duties, 0);
    uint64_t in_database = excess(space->database_capacity, kept.database);
    uint64_t in_log = excess(space->log_capacity, kept.log);
    uint64_t room = MIN(in_database / DATABASE_BYTES_PER_PUT_BYTE, in_log - in_log / 33);
    uint64_t could_grow = MIN(space->disk_free, excess(space->size_limit, kept.database));
    if (holds(space, sizes_for(space, duties, ROOM_WANTED)) && could_grow >= DISK_AMPLE)
        return ROOM_AMPLE;
    return room < ROOM_LEAST ? 0 : MIN(room, ROOM_WANTED);
}

bool space_admit(Space *space, Duties with_batch, uint64_t batch_bytes) {
    uint64_t written = as_pages(batch_bytes) + TRANSACTION_OVERHEAD;
    uint64_t fold_overhead = 2 * TRANSACTION_OVERHEAD;
    return grow(space, (Sizes){after_fold(space, with_batch) + written + fold_overhead, written},
                0);
}

void space_clear_log(Space *space, uint64_t bytes) {
    uint64_t used = space->database->log_used;
    if (used + as_pages(bytes) + TRANSACTION_OVERHEAD > space->log_capacity)
        database_checkpoint(space->database);
}

uint64_t space_slice(const Space *space) {
    return MAX(32 * KIB, MIN(space->log_capacity / 16, 256 * KIB));
}

void space_close(Space *space) {
    database_checkpoint(space->database);
    database_close(space->database);
    files_retire_log(space->files);
}

static bool compact(Space *space) {
    if (!grow(space, (Sizes){0, as_pages(space->use.used) + RESERVE_BASE}, 0))
        return false;
    database_checkpoint(space->database);
    database_compact(space->database);
    space_measure(space);
    return true;
}

bool space_shrink(Space *space, Duties duties) {
    Files *files = space->files;
    Sizes wanted = sizes_for(space, duties, ROOM_WANTED);
    /* Compacting holds up commits in proportion to what is used, so it must gain much more. */
    bool database_too_long = files->database.size > 2 * (wanted.database + space->use.used);
    bool log_too_long = files->log.size > 2 * wanted.log + MIB;
    if (database_too_long ? !compact(space) : !log_too_long)
        return false;
    wanted = with_slack(wanted);
    /* SQLite remembers the files' sizes, and a log cut short would replay old pages. */
    space_close(space);
    if (database_too_long)
        file_shrink(&files->database, MAX(wanted.database, space->use.extent));
    file_shrink(&files->log, wanted.log);
    database_open(space->database);
    space_measure(space);
    return true;
}
