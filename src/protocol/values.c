#include "protocol/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "calendar/duration.h"
#include "calendar/instant.h"
#include "engine/engine.h"

#define LARGEST_OWNER_ID (UINT32_MAX - 1)

bool refuse_field(Request *request, Field field, const char *cause) {
    return REFUSE(&request->refusal, BAD_REQUEST, "\"%s\": %.400s", field_name(field), cause);
}

bool blame_item(Request *request, size_t index) {
    Problem cause = request->refusal.problem;
    return problem_set(&request->refusal.problem, "%.450s (at position %zu)", cause.text, index);
}

/* Writes "a", "b" or "c". */
static const char *list_words(const char *const *words, size_t count, Problem *text) {
    text->text[0] = '\0';
    for (size_t i = 0, used = 0; i < count; i++, used = strlen(text->text))
        snprintf(text->text + used, sizeof text->text - used, "%s\"%s\"",
                 i == 0          ? ""
                 : i + 1 < count ? ", "
                                 : " or ",
                 words[i]);
    return text->text;
}

/* Combinations */

bool allow_one_of(Request *request, Fields fields) {
    Field first = FIELD_COUNT;
    for (; *fields != FIELD_COUNT; fields++) {
        if (!request_has(request, *fields))
            continue;
        if (first != FIELD_COUNT)
            return REFUSE(&request->refusal, BAD_REQUEST,
                          "\"%s\" and \"%s\" can't be used together", field_name(first),
                          field_name(*fields));
        first = *fields;
    }
    return true;
}

bool require_one_of(Request *request, Fields fields) {
    if (request_has_any(request, fields))
        return allow_one_of(request, fields);
    const char *names[FIELD_COUNT];
    size_t count = 0;
    for (; *fields != FIELD_COUNT; fields++)
        if (field_rules[*fields].ops & OP_BIT(request->op))
            names[count++] = field_name(*fields);
    Problem list;
    return REFUSE(&request->refusal, BAD_REQUEST, "%s needs %.400s", op_names[request->op],
                  list_words(names, count, &list));
}

bool forbid(Request *request, Fields fields, const char *what) {
    Field field = request_first_of(request, fields);
    return field == FIELD_COUNT ||
           REFUSE(&request->refusal, BAD_REQUEST, "\"%s\" needs %s", field_name(field), what);
}

/* Numbers and text */

static bool to_integer(Request *request, Field field, Value value, int64_t least, int64_t most,
                       int64_t *out) {
    int64_t integer;
    /* What has been clamped is outside every range here. */
    if (!value_integer(value, &integer) || integer < least || integer > most)
        return REFUSE(&request->refusal, BAD_REQUEST,
                      "\"%s\" must be an integer from %" PRId64 " to %" PRId64, field_name(field),
                      least, most);
    *out = integer;
    return true;
}

bool read_integer(Request *request, Field field, int64_t least, int64_t most, int64_t *out) {
    return !request_has(request, field) ||
           to_integer(request, field, request->values[field], least, most, out);
}

bool read_flag(const Request *request, Field field, bool fallback) {
    return request_has(request, field) ? request->values[field].source.bytes[0] == 't' : fallback;
}

bool read_text(Request *request, Field field, Span *out) {
    if (!request_has(request, field))
        return true;
    *out = value_text(request->values[field]);
    return request_check_text(request, field, *out);
}

static bool to_name(Request *request, Field field, Value value, Span *out) {
    *out = value_text(value);
    if (out->length)
        return request_check_text(request, field, *out);
    return refuse_field(request, field,
                        value_is_string(value) ? "must not be empty" : "must be a string");
}

bool read_name(Request *request, Field field, Span *out) {
    return !request_has(request, field) || to_name(request, field, request->values[field], out);
}

bool read_word(Request *request, Field field, const char *const *words, size_t count,
               size_t *index) {
    if (!request_has(request, field))
        return true;
    *index = word_index(value_text(request->values[field]), words, count);
    Problem list;
    return *index < count || REFUSE(&request->refusal, BAD_REQUEST, "\"%s\" must be %.400s",
                                    field_name(field), list_words(words, count, &list));
}

static bool is_continuation(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

Span read_reason(const Request *request, char room[LONGEST_TEXT]) {
    Span text = request_has(request, F_REASON) ? value_text(request->values[F_REASON]) : SPAN("");
    size_t length = MIN(text.length, LONGEST_TEXT);
    while (length < text.length && length > 0 && is_continuation(text.bytes[length]))
        length--;
    size_t used = 0;
    for (const uint8_t *at = (const uint8_t *)text.bytes, *end = at + length; at < end; at++) {
        bool is_c1 = *at == 0xc2 && at + 1 < end && at[1] < 0xa0;
        room[used++] = (char)(is_c1 || *at < 0x20 || *at == 0x7f ? ' ' : *at);
        at += is_c1;
    }
    return (Span){room, used};
}

Span read_result(const Request *request) {
    Span text = request_has(request, F_RESULT) ? value_text(request->values[F_RESULT]) : SPAN("");
    size_t start = text.length - MIN(text.length, LONGEST_RESULT);
    while (start < text.length && is_continuation(text.bytes[start]))
        start++;
    return (Span){text.bytes + start, text.length - start};
}

/* Times */

/* Reads an instant in `zone`, or without a zone a duration. */
static bool to_time(Request *request, Field field, Value value, const Zone *zone, Micros *out) {
    Problem problem;
    bool is_valid;
    if (value_is_string(value))
        is_valid = zone ? instant_parse(value_text(value), zone, out, &problem)
                        : duration_parse(value_text(value), out, &problem);
    else if (value.source.bytes[0] <= '9')
        is_valid =
            (zone ? instant_parse_seconds : duration_parse_seconds)(value.source, out, &problem);
    else
        is_valid = problem_set(&problem, "must be a number or a string");
    return is_valid || refuse_field(request, field, problem.text);
}

bool read_duration(Request *request, Field field, Micros least, Micros *out) {
    if (!request_has(request, field))
        return true;
    if (!to_time(request, field, request->values[field], NULL, out))
        return false;
    if (*out < least && least == 0)
        return refuse_field(request, field, "must not be negative");
    return *out >= least ||
           REFUSE(&request->refusal, BAD_REQUEST, "\"%s\" must be at least %" PRId64 "us",
                  field_name(field), least);
}

bool read_instant(Request *request, Field field, const Zone *zone, Micros *out) {
    return !request_has(request, field) ||
           to_time(request, field, request->values[field], zone, out);
}

static bool to_deadline(Request *request, Field field, Value value, const Zone *zone, Micros *out) {
    Problem problem;
    return to_time(request, field, value, zone, out) &&
           (instant_admit(value_is_string(value) ? value_text(value) : value.source, *out,
                          &problem) ||
            refuse_field(request, field, problem.text));
}

bool read_deadline(Request *request, Field field, const Zone *zone, Micros *out) {
    return !request_has(request, field) ||
           to_deadline(request, field, request->values[field], zone, out);
}

static bool to_moment(Request *request, Field field, Value value, const Now *now, const Zone *zone,
                      Moment *out) {
    Micros time = 0;
    if (!(field == F_AT ? to_deadline(request, field, value, zone, &time)
                        : to_time(request, field, value, NULL, &time)))
        return false;
    *out = field == F_AT ? (Moment){time, WALL} : moment_after(MAX(time, 0), now);
    return moment_on(*out, WALL, now) < INSTANT_LIMIT ||
           refuse_field(request, field, "the expiry must lie before the year 2200");
}

static bool read_time_array(Request *request, Field field, const Now *now, const Zone *zone,
                            size_t count, Moment *times) {
    if (!request_has_any(request, FIELDS(F_NAMES, F_IDS, F_PAYLOADS)))
        return refuse_field(request, field, "can be an array only in a batch");
    Items items = value_items(request->values[field]);
    for (Value item; items_next(&items, &item);) {
        size_t i = items.scan.count - 1;
        if (i < count && !to_moment(request, field, item, now, zone, &times[i]))
            return blame_item(request, i);
    }
    return items.scan.count == count || REFUSE(&request->refusal, BAD_REQUEST,
                                               "\"%s\" has a length of %zu, but the batch has %zu",
                                               field_name(field), items.scan.count, count);
}

bool read_times(Request *request, const Now *now, const Zone *zone, size_t count, Moment *times) {
    Field field = request_has(request, F_AT) ? F_AT : F_AFTER;
    if (request->values[field].source.bytes[0] == '[')
        return read_time_array(request, field, now, zone, count, times);
    if (!to_moment(request, field, request->values[field], now, zone, &times[0]))
        return false;
    for (size_t i = 1; i < count; i++)
        times[i] = times[0];
    return true;
}

bool read_zone(Request *request, Engine *engine, const Client *client, const Zone **out) {
    Problem problem;
    *out = request_has(request, F_TZ)
               ? zones_find(engine_zones(engine), value_text(request->values[F_TZ]), &problem)
               : client_zone(client);
    return *out || refuse_field(request, F_TZ, problem.text);
}

bool read_calendar(Request *request, const Zone *zone, bool is_stored, Calendar *out) {
    Problem problem;
    *out = (Calendar){.zone = zone};
    if (!read_name(request, F_CRON, &out->text))
        return false;
    return (cron_parse(out->text, &out->cron, &problem) &&
            (is_stored || cron_admit(&out->cron, out->text, &problem)) &&
            cron_zone(out->text, request_has(request, F_TZ), &out->zone, &problem)) ||
           refuse_field(request, F_CRON, problem.text);
}

/* Scopes and batches */

bool read_owner(Request *request, const Client *client, Field field, Owner *out) {
    int64_t id = 0;
    if (!request_has(request, field))
        return true;
    if (!read_integer(request, field, 0, LARGEST_OWNER_ID, &id))
        return false;
    *out = (Owner){(uint32_t)id, field == F_GID};
    return client_owner_in(client, out) ||
           REFUSE(&request->refusal, FORBIDDEN, "no %s that you may name has the number %u here",
                  out->is_group ? "group" : "user", out->id);
}

bool read_queue(Request *request, const Client *client, QueueAddress *out) {
    *out = (QueueAddress){SPAN(""), {.id = client_uid(client)}};
    if (!request_has(request, F_QUEUE))
        return forbid(request, FIELDS(F_UID, F_GID), "\"queue\"");
    if (!read_name(request, F_QUEUE, &out->name) || !allow_one_of(request, FIELDS(F_UID, F_GID)) ||
        !read_owner(request, client, request_has(request, F_GID) ? F_GID : F_UID, &out->owner))
        return false;
    if (client_may_see(client, out->owner))
        return true;
    if (out->owner.is_group)
        return REFUSE(&request->refusal, FORBIDDEN,
                      "you were not in the group with gid %u when you connected",
                      client_owner_out(client, out->owner).id);
    return REFUSE(&request->refusal, FORBIDDEN, "only root may name the queues of another uid");
}

bool read_required_queue(Request *request, const Client *client, QueueAddress *out) {
    return require_one_of(request, FIELDS(F_QUEUE)) && read_queue(request, client, out);
}

bool read_payloads(Request *request, Span *payloads, size_t *count) {
    JsonScan scan = json_scan_array(request->values[F_PAYLOADS].source);
    *count = 0;
    for (JsonMember item; json_scan_next(&scan, &item); ++*count) {
        if (!request_check_payload(request, F_PAYLOADS, &item))
            return blame_item(request, *count);
        payloads[*count] = item.value.bytes[0] == 'n' ? SPAN("") : item.value;
    }
    return true;
}

bool read_names(Request *request, Span *names, size_t *count) {
    if (request_has(request, F_NAME))
        *count = 1;
    if (!request_has(request, F_NAMES))
        return read_name(request, F_NAME, &names[0]);
    Items items = value_items(request->values[F_NAMES]);
    *count = 0;
    for (Value item; items_next(&items, &item); ++*count)
        if (!to_name(request, F_NAMES, item, &names[*count]))
            return blame_item(request, *count);
    return true;
}

bool read_serials(Request *request, Field one, Field batch, uint64_t *serials, size_t *count) {
    int64_t *out = (int64_t *)serials;
    if (request_has(request, one))
        *count = 1;
    if (!request_has(request, batch))
        return read_integer(request, one, 1, LARGEST_INTEGER, &out[0]);
    Items items = value_items(request->values[batch]);
    *count = 0;
    for (Value item; items_next(&items, &item); ++*count)
        if (!to_integer(request, batch, item, 1, LARGEST_INTEGER, &out[*count]))
            return blame_item(request, *count);
    return true;
}

bool read_cursor(Request *request, uint64_t *words, size_t count) {
    enum {
        DIGITS = 16
    };
    if (!request_has(request, F_CURSOR))
        return true;
    Span text = value_text(request->values[F_CURSOR]);
    if (text.length != count * DIGITS || strspn(text.bytes, "0123456789abcdef") != text.length)
        return REFUSE(&request->refusal, BAD_REQUEST,
                      "\"cursor\" must be one that a %s has returned", op_names[request->op]);
    for (size_t i = 0; i < count; i++) {
        char word[DIGITS + 1] = {0};
        words[i] = strtoull(memcpy(word, text.bytes + i * DIGITS, DIGITS), NULL, 16);
    }
    return true;
}
