/*
 * The meaning of a request's fields. Each reader leaves its result alone if the field is absent,
 * and returns false with the request's refusal set if its value is wrong.
 */
#pragma once

#include "engine/client.h"
#include "protocol/request.h"

bool read_integer(Request *request, Field field, int64_t least, int64_t most, int64_t *out);
bool read_flag(const Request *request, Field field, bool fallback);

/* Text that must not be empty. */
bool read_name(Request *request, Field field, Span *out);
bool read_text(Request *request, Field field, Span *out);
bool read_word(Request *request, Field field, const char *const *words, size_t count,
               size_t *index);

bool read_duration(Request *request, Field field, Micros least, Micros *out);
bool read_instant(Request *request, Field field, const Zone *zone, Micros *out);

/* Like read_instant, and refuses a small bare number: that is a delay or a time of day. */
bool read_deadline(Request *request, Field field, const Zone *zone, Micros *out);

/* `reason`, made fit for one line of a list, and the end of `result`. Neither is ever refused. */
Span read_reason(const Request *request, char room[LONGEST_TEXT]);
Span read_result(const Request *request);

/* `tz`, or the client's zone. */
bool read_zone(Request *request, Engine *engine, const Client *client, const Zone **out);

/* `cron`, which must be there, in the zone that it or the request names. Only one that `is_stored`
 * already may be ambiguous. */
bool read_calendar(Request *request, const Zone *zone, bool is_stored, Calendar *out);

/* A uid or gid, as the engine knows it. */
bool read_owner(Request *request, const Client *client, Field field, Owner *out);

/* `queue`, with `uid` or `gid` if the client may use them. */
bool read_queue(Request *request, const Client *client, QueueAddress *out);

bool read_required_queue(Request *request, const Client *client, QueueAddress *out);

/* `payloads`, which must be there. */
bool read_payloads(Request *request, Span *payloads, size_t *count);

/* These take one value or a batch, and set `*count` if either is there. */
bool read_names(Request *request, Span *names, size_t *count);
bool read_serials(Request *request, Field one, Field batch, uint64_t *serials, size_t *count);

/* `after` or `at`, one of which must be there, for each of `count` timers. */
bool read_times(Request *request, const Now *now, const Zone *zone, size_t count, Moment *times);

/* A cursor is so many words in hexadecimal. */
bool read_cursor(Request *request, uint64_t *words, size_t count);

/* Refuses if two of the fields are there. */
bool allow_one_of(Request *request, Fields fields);

/* Likewise, and if none is. */
bool require_one_of(Request *request, Fields fields);

/* Refuses if any of the fields is there, saying that it needs `what`. */
bool forbid(Request *request, Fields fields, const char *what);

bool refuse_field(Request *request, Field field, const char *cause);

/* Adds to the refusal which item of an array it is about. Returns false. */
bool blame_item(Request *request, size_t index);
