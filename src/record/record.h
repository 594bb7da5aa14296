/*
 * Images as the parts of change records, and back. docs/store.md lays the bytes out.
 *
 * Every definition starts alike, with the queue, a name and a text. The rest of both parts are
 * tagged fields, left out where they have their default. So a new field needs no new layout, but it
 * does need a new store format, since older releases refuse a tag that they don't know.
 */
#pragma once

#include "base/buffer.h"
#include "record/change.h"
#include "record/image.h"

/* These numbers are stored. */
typedef enum RecordType {
    RECORD_TIMER = 2, /* 0 and 1 are timers too, in the layouts of format 1 */
    RECORD_SETTINGS = 3,
    RECORD_RUN = 4,
    RECORD_UNKNOWN,
} RecordType;

/* The most that a timer's progress record, or the meta record, takes. */
#define SMALL_RECORD_BOUND 512

/* At least the size, and the change_cost, of the CHANGE_PUT. The timer's takes the name and the
 * payload apart from the image, so that one image serves a batch. */
size_t record_timer_bound(const TimerImage *image, size_t name_and_data_length);
size_t record_run_bound(const RunImage *image);
#define RECORD_SETTINGS_BOUND 2048

/* These append a whole record and return its change_cost. They need twice the bound as room in
 * `out`; without memory for that they append nothing, and set `out->failed`. */
size_t record_write_timer(Buffer *out, ChangeKind kind, const TimerImage *image);
size_t record_write_settings(Buffer *out, const SettingsImage *image);
size_t record_write_run(Buffer *out, const RunImage *image);
void record_write_delete(Buffer *out, uint64_t id);
void record_write_meta(Buffer *out, const Meta *meta);

/* Of a CHANGE_PUT. */
RecordType record_type(const Change *change);

/* These return false if the record is malformed. They leave `durable` false. */
bool record_read_timer(const Change *change, TimerImage *image);
bool record_read_settings(const Change *change, SettingsImage *image);
bool record_read_run(const Change *change, RunImage *image);
bool record_read_meta(const Change *change, Meta *meta);

/* Reads the plan's moving parts, `done` and what is owed; the rest of the image stays as it is. */
bool record_read_progress(Span progress, TimerImage *image);

/* For formats that embed records: a varint, and a length with that many bytes. */
void buffer_put_number(Buffer *out, uint64_t value);
void buffer_put_text(Buffer *out, Span text);
