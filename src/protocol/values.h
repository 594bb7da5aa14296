/*
 * The meaning of a request's fields. Each reader leaves its result alone if the field is absent,
 * and returns false with the request's refusal set if its value is wrong.
 */
#pragma once

#include "engine/client.h"
#include "protocol/request.h"

/* The largest integer that every JSON library holds exactly. */
#define LARGEST_INTEGER ((INT64_C(1) << 53) - 1)

bool read_integer(Request *request, Field field, int64_t least, int64_t most, int64_t *out);
bool read_flag(const Request *request, Field field, bool fallback);

/* Text that must not be empty. */
bool read_name(Request *request, Field field, Span *out);
bool read_text(Request *request, Field field, Span *out);
bool read_word(Request *request, Field field, const char *const *words, size_t count,
               size_t *index);

bool read_duration(Request *request, Field field, Micros least, Micros *out);
bool read_instant(Request *request, Field field, const Zone *zone, Micros *out);

/* `tz`, or the host's zone. */
bool read_zone(Request *request, Engine *engine, const Zone **out);
bool read_cron(Request *request, Engine *engine, const Zone *zone, CronSchedule **out);

/* `queue`, with `uid` or `gid` if the client may use them. */
bool read_queue(Request *request, const Client *client, QueueAddress *out);

/* These take one value or a batch, and set `*count` if either is there. */
bool read_names(Request *request, Span *names, size_t *count);
bool read_serials(Request *request, Field one, Field batch, uint64_t *serials, size_t *count);

/* `after` or `at`, one of which must be there, for each of `count` timers. */
bool read_times(Request *request, const Now *now, const Zone *zone, size_t count, Moment *times);

/* Refuses if two of the set of fields are there. */
bool allow_one_of(Request *request, uint64_t fields);

/* Likewise, and if none is. */
bool require_one_of(Request *request, uint64_t fields);

/* Refuses if any of the set of fields is there, saying that it needs `what`. */
bool forbid(Request *request, uint64_t fields, const char *what);
