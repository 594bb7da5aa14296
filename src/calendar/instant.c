#include "calendar/instant.h"

#include <stdio.h>
#include <stdlib.h>

#include "calendar/decimal.h"
#include "calendar/text.h"

/* As milliseconds this is in 1973; as seconds, far beyond the limit. */
#define FIRST_LIKELY_MILLISECOND INT64_C(100000000000)

/* A time as it was written, before any check of its ranges. */
typedef struct Written {
    Civil civil;
    bool has_offset;
    bool west;
    int offset_hours;
    int offset_minutes;
} Written;

static bool accept_instant(Micros instant, Micros *out, Problem *problem) {
    if (instant >= INSTANT_LIMIT)
        return problem_set(problem, "the time must lie before the year 2200");
    if (instant < INSTANT_FIRST)
        return problem_set(problem, "the time must not lie before the year 0");
    *out = instant;
    return true;
}

static bool take_digits(Span *rest, size_t fewest, size_t most, int *value) {
    size_t count = text_take_number(rest, value);
    return count >= fewest && count <= most;
}

static bool take_date(Span *rest, Civil *civil) {
    return take_digits(rest, 4, 4, &civil->year) && text_take(rest, '-') &&
           take_digits(rest, 1, 2, &civil->month) && text_take(rest, '-') &&
           take_digits(rest, 1, 2, &civil->day);
}

static bool take_time(Span *rest, Civil *civil) {
    if (!take_digits(rest, 1, 2, &civil->hour) || !text_take(rest, ':') ||
        !take_digits(rest, 2, 2, &civil->minute))
        return false;
    if (!text_take(rest, ':'))
        return true;
    if (!take_digits(rest, 2, 2, &civil->second))
        return false;
    if (!text_take(rest, '.') && !text_take(rest, ','))
        return true;
    Decimal fraction = {.fraction = text_take_while(rest, is_digit)};
    civil->microsecond = (int)decimal_scale(&fraction, SECOND, true);
    return fraction.fraction.length > 0;
}

/* Reads all of `rest` as "Z", "UTC", "+02:00", "+0200" or "+02". */
static bool read_offset(Span rest, Written *written) {
    written->has_offset = true;
    if (text_equal(rest, SPAN("Z")) || text_equal(rest, SPAN("UTC")) ||
        text_equal(rest, SPAN("GMT")))
        return true;
    written->west = text_take(&rest, '-');
    if (!written->west && !text_take(&rest, '+'))
        return false;
    size_t digits = text_take_number(&rest, &written->offset_hours);
    if (digits == 4) {
        written->offset_minutes = written->offset_hours % 100;
        written->offset_hours /= 100;
    } else if (digits != 2 ||
               (text_take(&rest, ':') && !take_digits(&rest, 2, 2, &written->offset_minutes))) {
        return false;
    }
    return rest.length == 0;
}

static bool refuse_form(Span text, Problem *problem) {
    return problem_set(problem,
                       "\"%s\" is not a time; write one like \"2030-06-01T14:30:00+02:00\", "
                       "\"2030-06-01 14:30\" or \"2030-06-01\", or Unix seconds",
                       text_excerpt(text).text);
}

static bool read_written(Span text, Written *written, Problem *problem) {
    Span rest = text;
    if (!take_date(&rest, &written->civil))
        return refuse_form(text, problem);
    if (rest.length == 0)
        return true;
    if (!(text_take(&rest, 't') || text_skip_spaces(&rest)) || !take_time(&rest, &written->civil))
        return refuse_form(text, problem);
    text_skip_spaces(&rest);
    if (rest.length && !read_offset(rest, written))
        return problem_set(problem,
                           "\"%s\" is not an offset; end a 24-hour time with \"Z\" or an offset "
                           "like \"+02:00\", or give its zone separately",
                           text_excerpt(rest).text);
    return true;
}

static bool check_range(const char *part, int value, int low, int high, Problem *problem) {
    return (value >= low && value <= high) ||
           problem_set(problem, "the %s must be from %d to %d, not %d", part, low, high, value);
}

static bool check_written(const Written *written, Problem *problem) {
    const Civil *civil = &written->civil;
    if (!check_range("month", civil->month, 1, 12, problem))
        return false;
    if (civil->day < 1 || civil->day > civil_month_length(civil->year, civil->month))
        return problem_set(problem, "%s %d has no day %d", civil_month_name(civil->month),
                           civil->year, civil->day);
    return check_range("hour", civil->hour, 0, 23, problem) &&
           check_range("minute", civil->minute, 0, 59, problem) &&
           (civil->second == 60 || check_range("second", civil->second, 0, 59, problem)) &&
           check_range("offset's hour", written->offset_hours, 0, 23, problem) &&
           check_range("offset's minute", written->offset_minutes, 0, 59, problem);
}

static bool parse_written(Span text, const Zone *zone, Micros *out, Problem *problem) {
    Written written = {0};
    if (!read_written(text, &written, problem) || !check_written(&written, problem))
        return false;
    Micros local = civil_to_local(written.civil);
    Micros offset = written.offset_hours * HOUR + written.offset_minutes * MINUTE;
    Micros instant =
        written.has_offset ? local + (written.west ? offset : -offset) : zone_to_utc(zone, local);
    /* A leap second ends a day of UTC. Unix time has none, so it is read as the second after. */
    if (written.civil.second == 60 && (instant - written.civil.microsecond) % DAY != 0)
        return check_range("second", 60, 0, 59, problem);
    return accept_instant(instant, out, problem);
}

/* Read as Unix seconds, "20300601" would lie in 1970 and fire at once. */
static bool is_date_without_dashes(Span text) {
    int number;
    return text.length == 8 && text_take_number(&text, &number) == 8 && number >= 19700101 &&
           number <= 21991231 && number / 100 % 100 <= 12 && number % 100 <= 31;
}

bool instant_parse(Span text, const Zone *zone, Micros *out, Problem *problem) {
    text = text_trim(text);
    if (is_date_without_dashes(text))
        return problem_set(problem, "\"%.8s\" looks like a date; write it as \"%.4s-%.2s-%.2s\"",
                           text.bytes, text.bytes, text.bytes + 4, text.bytes + 6);
    Span number = text;
    text_take(&number, '@');
    Micros seconds;
    if (decimal_parse(number, 1, &seconds))
        return instant_parse_seconds(number, out, problem);
    return parse_written(text, zone, out, problem);
}

/* The unit in which a count that is too large for seconds would be a plausible time, or NULL. */
static const char *likely_unit(Span number) {
    static const char *const UNITS[] = {"milliseconds", "microseconds", "nanoseconds"};
    int64_t count = 0;
    decimal_parse(number, 1, &count);
    for (size_t i = 0; i < 3 && count >= FIRST_LIKELY_MILLISECOND; i++, count /= 1000)
        if (count < INSTANT_LIMIT / MILLISECOND)
            return UNITS[i];
    return NULL;
}

bool instant_parse_seconds(Span json_number, Micros *out, Problem *problem) {
    Micros instant;
    if (!decimal_parse(json_number, SECOND, &instant))
        return problem_set(problem, "expected a number of Unix seconds");
    const char *unit = instant >= INSTANT_LIMIT ? likely_unit(json_number) : NULL;
    if (unit)
        return problem_set(problem,
                           "%s looks like %s; give Unix seconds, for a time before the year 2200",
                           text_excerpt(json_number).text, unit);
    return accept_instant(instant, out, problem);
}

char *instant_format(Micros utc, Micros offset, char text[INSTANT_TEXT_SIZE]) {
    /* RFC 3339 has no seconds in an offset, which zones had until 1972. The instant stays exact. */
    int minutes = (int)(offset / MINUTE);
    Civil civil = civil_from_local(utc + minutes * MINUTE);
    int length = snprintf(text, INSTANT_TEXT_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d", civil.year,
                          civil.month, civil.day, civil.hour, civil.minute, civil.second);
    if (civil.microsecond)
        length += snprintf(text + length, INSTANT_TEXT_SIZE - length, ".%06d", civil.microsecond);
    if (minutes)
        snprintf(text + length, INSTANT_TEXT_SIZE - length, "%c%02d:%02d", minutes < 0 ? '-' : '+',
                 abs(minutes) / 60, abs(minutes) % 60);
    else
        snprintf(text + length, INSTANT_TEXT_SIZE - length, "Z");
    return text;
}
