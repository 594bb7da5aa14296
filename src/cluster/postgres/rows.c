#include "cluster/postgres/rows.h"

#include <stdlib.h>
#include <sys/param.h>

#include "daemon/leader_control.h"
#include "record/record.h"

/* As the view tqd.timer reads them. */
enum SqlState {
    SQL_PENDING = 1,
    SQL_READY,
    SQL_LEASED,
    SQL_FAILED,
    SQL_DONE,
};

typedef struct NumberedChange {
    Change change;
    size_t position;
} NumberedChange;

static Micros on_wall(const Rows *rows, Moment moment) {
    return moment.at == NEVER ? 0 : moment.at + rows->timeline.now.to_wall[moment.clock];
}

static int64_t status_of(const Rows *rows, const TimerImage *image) {
    static const int states[DELIVERY_STATE_COUNT] = {
        [READY] = SQL_READY, [LEASED] = SQL_LEASED, [WAITING] = SQL_PENDING, [FAILED] = SQL_FAILED};
    const OwedExpiry *owed = &image->owed;
    if (!image->has_delivery)
        return on_wall(rows, image->spec.plan.next) * 8 + (image->done ? SQL_DONE : SQL_PENDING);
    return (owed->state == WAITING ? on_wall(rows, owed->wait) : owed->expiry.due) * 8 +
           states[owed->state];
}

static int64_t place_of(Span part, Span definition, int length_bits) {
    return part.length
               ? (int64_t)(part.bytes - definition.bytes) << length_bits | (int64_t)part.length
               : 0;
}

static void add_new(Rows *rows, const Change *change) {
    int64_t owner = 0, places = 0, status = 0;
    TimerImage image;
    if (change->kind == CHANGE_PUT && record_type(change) == RECORD_TIMER &&
        record_read_timer(change, &image)) {
        owner = image.queue.owner.id;
        places = place_of(image.queue.name, change->definition, 8) << 47 |
                 place_of(image.spec.name, change->definition, 8) << 30 |
                 place_of(image.spec.data, change->definition, 19);
        status = status_of(rows, &image);
    }
    if (change->id <= rows->highest_id)
        array_add_integer(&rows->columns[DELETED], (int64_t)change->id);
    array_add_integer(&rows->columns[NEW_IDS], (int64_t)change->id);
    array_add_integer(&rows->columns[NEW_OWNERS], owner);
    array_add_integer(&rows->columns[NEW_PLACES], places);
    array_add_integer(&rows->columns[NEW_STATUSES], status);
    array_add_bytes(&rows->columns[NEW_PROGRESSES], change->progress);
    array_add_bytes(&rows->columns[NEW_DEFINITIONS], change->definition);
    rows->highest_id = MAX(rows->highest_id, change->id);
}

/* The status is garbage if the object is no timer, and tqd.commit then leaves it out. */
static void add_moved(Rows *rows, const Change *change) {
    TimerImage image = {0};
    bool is_readable = record_read_progress(change->progress, &image);
    array_add_integer(&rows->columns[MOVED_IDS], (int64_t)change->id);
    array_add_integer(&rows->columns[MOVED_STATUSES], is_readable ? status_of(rows, &image) : 0);
    array_add_bytes(&rows->columns[MOVED_PROGRESSES], change->progress);
}

static void add_submission(Rows *rows, const Change *change) {
    bool is_done = change->kind == CHANGE_DELETE;
    array_add_integer(&rows->columns[is_done ? SUBMISSIONS_DONE : SUBMISSIONS_REFUSED],
                      (int64_t)(change->id & ~SUBMISSION_BIT));
    if (!is_done)
        array_add_bytes(&rows->columns[SUBMISSION_ERRORS], change->progress);
}

static void add(Rows *rows, const Change *change) {
    Meta meta;
    if (change->kind == CHANGE_META && record_read_meta(change, &meta)) {
        rows->timeline = meta.timeline;
        rows->has_timeline = true;
    }
    if (change->id & SUBMISSION_BIT)
        add_submission(rows, change);
    else if (change->kind == CHANGE_PUT || change->kind == CHANGE_META)
        add_new(rows, change);
    else if (change->id > rows->highest_id)
        return; /* it came and went within the batch */
    else if (change->kind == CHANGE_PROGRESS)
        add_moved(rows, change);
    else
        array_add_integer(&rows->columns[DELETED], (int64_t)change->id);
}

static int compare(const void *left, const void *right) {
    const NumberedChange *a = left, *b = right;
    if (a->change.id != b->change.id)
        return a->change.id < b->change.id ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static bool add_net_changes(Rows *rows, NumberedChange *changes, size_t count) {
    qsort(changes, count, sizeof *changes, compare);
    for (size_t i = 0; i < count;) {
        Change net = changes[i].change;
        while (++i < count && changes[i].change.id == net.id) {
            if (changes[i].change.kind == CHANGE_PROGRESS)
                net.progress = changes[i].change.progress;
            else
                net = changes[i].change;
        }
        add(rows, &net);
    }
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (rows->columns[column].bytes.failed)
            return false;
    return true;
}

bool rows_fill(Rows *rows, Span batch) {
    Reader in = reader_of(batch);
    NumberedChange next = {0};
    rows_clear(rows);
    for (; change_take(&in, &next.change); next.position++)
        buffer_append(&rows->changes, (Span){(const char *)&next, sizeof next});
    if (in.failed || rows->changes.failed)
        return false;
    return next.position == 0 ||
           add_net_changes(rows, (NumberedChange *)(void *)rows->changes.memory, next.position);
}

void rows_clear(Rows *rows) {
    for (Column column = 0; column < COLUMN_COUNT; column++)
        array_clear(&rows->columns[column]);
    if (buffer_length(&rows->changes) == 0)
        buffer_shrink(&rows->changes);
    buffer_truncate(&rows->changes, 0);
}
