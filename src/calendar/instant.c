#include "calendar/instant.h"

#include <stdio.h>
#include <stdlib.h>

#include "calendar/decimal.h"
#include "calendar/forms.h"
#include "calendar/text.h"

/* As milliseconds this is in 1973; as seconds, far beyond the limit. */
#define FIRST_LIKELY_MILLISECOND INT64_C(100000000000)

bool instant_accept(Micros instant, Micros *out, Problem *problem) {
    if (instant >= INSTANT_LIMIT)
        return problem_set(problem, "the time must lie before the year 2200");
    if (instant < INSTANT_FIRST)
        return problem_set(problem, "the time must not lie before the year 0");
    *out = instant;
    return true;
}

static bool parse_written(Span text, const Zone *zone, Micros *out, Problem *problem) {
    Written written;
    if (!forms_read(text, false, &written) || !written_has(&written, WRITTEN_YEAR))
        return problem_set(problem,
                           "\"%s\" is not a time; write one like \"2030-06-01T14:30:00+02:00\", "
                           "\"2030-06-01 14:30\" or \"2030-06-01\", or Unix seconds",
                           text_excerpt(text).text);
    if (!written_check(&written, &zone, problem))
        return false;
    Civil civil = written.civil;
    Micros instant = written_to_utc(&written, zone, civil_to_local(civil));
    return (!written_has(&written, WRITTEN_WEEKDAY) ||
            written_check_weekday(&written, civil_day_number(civil.year, civil.month, civil.day),
                                  problem)) &&
           written_check_result(&written, zone, instant, problem) &&
           instant_accept(instant, out, problem);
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
    if (text_take(&number, '@'))
        text_skip_spaces(&number);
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
    return instant_accept(instant, out, problem);
}

bool instant_admit(Span text, Micros instant, Problem *problem) {
    if (instant >= INSTANT_FIRST_NUMBER || instant == 0)
        return true;
    text = text_trim(text);
    Excerpt shown = text_excerpt(text);
    return !decimal_parse(text, 1, &(Micros){0}) ||
           problem_set(problem,
                       "%s as Unix seconds lies before 2001, and looks like a delay or a time of "
                       "day; use \"after\" for a delay, or write \"@%s\" if that time is meant",
                       shown.text, shown.text);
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
