/*
 * The bytes inside change records, which docs/store.md lays out. They are stored, so any change
 * here needs a new store format.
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
