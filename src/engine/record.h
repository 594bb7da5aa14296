/*
 * The bytes inside change records. They are stored, so a change here needs a new store format.
 *
 * `u` is a varint, `s` a zigzag varint, and `t` a text with its length in front. Times are in
 * microseconds; elapsed ones are on the timeline that the meta record describes.
 *
 * definition  t queue, u owner (twice the id, plus 1 for a group), t name, t data, u has_options,
 *             and if so: u creator's uid plus 1 (or 0), u every, t cron, t zone, u slack, u jitter,
 *             u jitter_offset, u max_late, u max_attempts
 * progress    u flags, s next expiry (2^63 - 1 for none)
 *             with flag 2: s until, u remaining, u missed, s occurrence
 *             with flag 8: u state, s due, u missed, u attempts, s wait, t reason
 *             flags: 1 next is on the wall clock, 4 moved, 16 wait is on the wall clock,
 *             32 offered, 64 replaced
 *             states: 0 ready, 1 leased, 2 waiting, 3 failed
 * meta        u id ceiling, u u secret, u u boot id, s base, s offset, s elapsed time when written
 */
#pragma once

#include "engine/change.h"
#include "engine/engine.h"
#include "engine/image.h"

/* The most that a record holds besides its payload. */
#define RECORD_OVERHEAD 2048

typedef struct Meta {
    TimerId id_ceiling;
    SipKey secret;
    Timeline timeline;
} Meta;

/* `kind` is CHANGE_PUT or CHANGE_PROGRESS. A record is appended whole or not at all. */
void record_write(Buffer *out, ChangeKind kind, const TimerImage *image);
void record_write_delete(Buffer *out, TimerId id);
void record_write_meta(Buffer *out, const Meta *meta);

/* At least the size of the CHANGE_PUT for this image, if it had a name of that length. */
size_t record_size_bound(const TimerImage *image, size_t name_length);

/* The image borrows from the change. False if that is malformed, or memory is short. */
bool record_read(Engine *engine, const Change *change, TimerImage *image, Problem *problem);
bool record_read_meta(const Change *change, Meta *meta, Problem *problem);

/* Takes a time that is NEVER, or small enough to calculate with. Any other fails the reader. */
Micros record_take_time(Reader *in);
