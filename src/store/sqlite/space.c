#include "store/sqlite/space.h"

#include <sys/param.h>

#include "record/change.h"
#include "store/sqlite/reserve.h"
#include "store/sqlite/runs.h"

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

#define ROOM_USUAL MIB
#define ROOM_LEAST (16 * KIB)
#define SLICE_LEAST (32 * KIB)
#define TRANSACTION_OVERHEAD (16 * PAGE_BYTES) /* inner pages that change with the rows */

/* Kept in each file, for one piece of a batch or one slice of a merge. */
#define WORKSPACE (256 * KIB)

/* A disk with less than this is full. The store's own growth stops at twice as much. */
#define DISK_FULL (64 * KIB)

/* A disk with more than this is looked at only now and then, and the log may grow for speed. */
#define DISK_AMPLE (256 * MIB)
#define UNMEASURED_MOST MIB
#define LOG_BUSY (4 * MIB)

#define SLACK_MOST (16 * MIB)

static uint64_t excess(uint64_t amount, uint64_t over) {
    return amount > over ? amount - over : 0;
}

/* Rows leave some of their pages unused, and the log has a header for each page. */
static uint64_t as_pages(uint64_t bytes) {
    return bytes + bytes / 8;
}

static uint64_t after_merge(const Space *space, Contents contents) {
    return space->used + space->unmeasured + as_pages(contents.unmerged);
}

/*
 * Rewritten rows may fill their pages less well than they did. A record that goes through the
 * journal lies there and in the runs at once, so room counts twice in the database.
 */
static Sizes sizes_for(const Space *space, Contents contents, uint64_t room) {
    uint64_t growth = as_pages(PROGRESS_RESERVED * contents.objects) + contents.run_bytes / 16;
    return (Sizes){
        after_merge(space, contents) + WORKSPACE + growth + 2 * as_pages(room),
        WORKSPACE + as_pages(contents.longest) + as_pages(room),
    };
}

/* Growing in steps keeps it off the path of nearly every commit. */
static Sizes with_slack(Sizes sizes) {
    return (Sizes){sizes.database + MIN(sizes.database / 8, SLACK_MOST), sizes.log + sizes.log / 8};
}

static Sizes capacity(const Space *space) {
    return (Sizes){MIN(space->files->database.size, space->size_limit),
                   MIN(space->files->log.size, space->size_limit)};
}

static bool holds(const Space *space, Sizes sizes) {
    return sizes.database <= capacity(space).database && sizes.log <= capacity(space).log;
}

void space_measure(Space *space) {
    space->reserve_is_whole = reserve_maintain();
    files_measure(space->files);
    space->used = database_used(space->database);
    space->unmeasured = 0;
    space->disk_free = file_disk_free(&space->files->database);
    space->size_limit = file_size_limit();
    database_set_limit(space->database, capacity(space).database);
}

/* Checks first, so that one file doesn't take what is of no use without the other. */
static bool grow(Space *space, Sizes sizes, uint64_t leave_free) {
    if (holds(space, sizes))
        return true;
    Files *files = space->files;
    Sizes old = {files->database.size, files->log.size};
    sizes = (Sizes){roundup(sizes.database, PAGE_BYTES), roundup(sizes.log, PAGE_BYTES)};
    uint64_t more = excess(sizes.database, old.database) + excess(sizes.log, old.log);
    if (more + leave_free > space->disk_free || MAX(sizes.database, sizes.log) > space->size_limit)
        return false;
    bool grown = file_grow(&files->database, sizes.database) && file_grow(&files->log, sizes.log);
    /* SQLite calls it damage if a power cut leaves the file much shorter than its log expects. */
    if (files->database.size > old.database)
        file_sync(&files->database);
    if (!reserve_is_needed())
        file_blank(&files->log, old.log, MIN(files->log.size, LOG_BUSY));
    space_measure(space);
    return grown;
}

/* On a small disk, the usual room would leave little for the objects themselves. */
static uint64_t usual_room(const Space *space) {
    uint64_t ours = space->files->database.size + space->files->log.size;
    uint64_t share = (MIN(space->disk_free, DISK_AMPLE) + ours) / 16 / ROOM_LEAST * ROOM_LEAST;
    return MAX(ROOM_LEAST, MIN(share, ROOM_USUAL));
}

static bool provide(Space *space, Contents contents, uint64_t room) {
    return grow(space, sizes_for(space, contents, room), 2 * DISK_FULL);
}

/* Returns the room that it found: all of it, else the wanted part, else what little there is. */
static uint64_t provide_most(Space *space, Contents contents, uint64_t wanted) {
    uint64_t room = usual_room(space) + wanted;
    Sizes sizes = sizes_for(space, contents, room);
    if (holds(space, sizes) || grow(space, with_slack(sizes), 2 * DISK_FULL) ||
        provide(space, contents, room))
        return room;
    if (wanted >= ROOM_LEAST && provide(space, contents, wanted))
        return wanted;
    for (room = usual_room(space); room >= ROOM_LEAST; room /= 2)
        if (provide(space, contents, room))
            return room;
    return 0;
}

/*
 * When another program fills the disk, the store says so at once, although it has some room left.
 * That ends when space returns, or when cancelling has made real room inside the files.
 */
static bool is_crowded_out(Space *space, Contents contents) {
    if (!space->disk_is_full)
        space->objects_when_filled = contents.objects;
    space->disk_is_full = space->disk_free < DISK_FULL;
    return !space->reserve_is_whole ||
           (space->disk_is_full &&
            contents.objects >= space->objects_when_filled - space->objects_when_filled / 8);
}

void space_offer(Space *space, Contents contents, uint64_t wanted_room) {
    uint64_t target = usual_room(space) + wanted_room;
    if (space->is_short || space->disk_free < DISK_AMPLE || space->unmeasured > UNMEASURED_MOST ||
        !holds(space, sizes_for(space, contents, target)))
        space_measure(space);
    space->room = is_crowded_out(space, contents) ? 0 : provide_most(space, contents, wanted_room);
    /* There, what is written takes new space in both files, whatever they have allocated. */
    if (reserve_is_needed())
        space->room = MIN(space->room, space->disk_free / 4);
    space->is_short = space->room < usual_room(space) + wanted_room;
    space->offers[0] = MAX(space->offers[0], space->room);
}

void space_note_batch(Space *space) {
    space->offers[1] = space->offers[0];
    space->offers[0] = 0;
}

static void clear_log_for(Space *space, uint64_t bytes) {
    if (space->database->log_used + bytes <= capacity(space).log)
        return;
    database_checkpoint(space->database);
    /* A longer log has fewer checkpoints. */
    grow(space, (Sizes){0, LOG_BUSY}, DISK_AMPLE);
}

bool space_admit(Space *space, Contents with_it, uint64_t bytes) {
    uint64_t written = as_pages(bytes) + TRANSACTION_OVERHEAD;
    if (!grow(space, (Sizes){after_merge(space, with_it) + written + TRANSACTION_OVERHEAD, written},
              0))
        return false;
    clear_log_for(space, written);
    space->unmeasured += as_pages(bytes) + 2 * PAGE_BYTES;
    return true;
}

uint64_t space_begin_slice(Space *space, Contents contents) {
    uint64_t budget = MAX(SLICE_LEAST, MIN(capacity(space).log / 16, SLICE_MOST));
    clear_log_for(space,
                  as_pages(2 * (budget + RUN_BYTES + contents.longest)) + TRANSACTION_OVERHEAD);
    return budget;
}

void space_close(Space *space) {
    database_checkpoint(space->database);
    database_close(space->database);
    files_retire_log(space->files);
}

void space_reopen(Space *space, Sizes sizes) {
    file_shrink(&space->files->log, sizes.log);
    database_open(space->database);
    space_measure(space);
}

/* The daemon fills a batch while the one before is committed, so two batches' offers still hold. */
Sizes space_needed(const Space *space, Contents contents) {
    uint64_t room = MAX(usual_room(space), MAX(space->offers[0], space->offers[1]));
    Sizes sizes = with_slack(sizes_for(space, contents, room));
    return (Sizes){roundup(sizes.database, PAGE_BYTES), MAX(sizes.log, LOG_BUSY)};
}

bool space_is_oversized(const Space *space, Contents contents) {
    uint64_t twice = 2 * space_needed(space, contents).database;
    return space->files->database.size > twice && space->disk_free > twice &&
           space->reserve_is_whole;
}

bool space_log_is_oversized(const Space *space, Contents contents) {
    return space->files->log.size > space_needed(space, contents).log + MIB;
}
