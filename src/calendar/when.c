#include "calendar/when.h"

#include "calendar/decimal.h"
#include "calendar/duration.h"
#include "calendar/forms.h"
#include "calendar/instant.h"
#include "calendar/text.h"

/* The digits of at(1)'s "1430". Shorter numbers might be an hour, a day or a delay. */
#define TIME_DIGITS 4

#define EXAMPLES "write it like 14:30, \"tomorrow 9:00\", \"2027-03-28 14:30\" or +15min"

typedef struct Search {
    Written written;
    const Zone *zone;
    Micros now;
    Micros local_now;
    bool looks_back;
} Search;

/* A day that the month lacks becomes its last. */
static Micros add_months(Micros local, int months) {
    Civil civil = civil_from_local(local);
    int total = civil.year * 12 + civil.month - 1 + months;
    civil.year = (int)floor_divide(total, 12);
    civil.month = total - civil.year * 12 + 1;
    int length = civil_month_length(civil.year, civil.month);
    civil.day = civil.day < length ? civil.day : length;
    return civil_to_local(civil);
}

static int signed_count(const Written *written) {
    return written->is_shifted_back ? -written->shift_count : written->shift_count;
}

static Micros elapsed_shift(const Written *written) {
    return written->is_shifted_back ? -written->shift : written->shift;
}

/* Days and months keep the time on the clock, so "4pm + 3 days" is at 16:00 whatever the offset. */
static Micros shifted_utc(const Search *search, Micros local) {
    const Written *written = &search->written;
    int count = signed_count(written);
    local = add_months(local, count * written->unit_months) + DAY * count * written->unit_days;
    return written_to_utc(written, search->zone, local) + elapsed_shift(written);
}

/* From the present, a day is 24 hours, as in any duration. */
static Micros shifted_now(const Search *search) {
    const Written *written = &search->written;
    if (written->unit_months)
        return shifted_utc(search, search->local_now);
    return search->now + DAY * signed_count(written) * written->unit_days + elapsed_shift(written);
}

static Micros time_of_day(const Search *search) {
    Civil civil = search->written.civil;
    if (written_has(&search->written, WRITTEN_NOW))
        return search->local_now - civil_midnight(search->local_now);
    return civil.hour * HOUR + civil.minute * MINUTE + civil.second * SECOND + civil.microsecond;
}

static bool is_past(const Search *search, int64_t day) {
    Micros local = day * DAY + time_of_day(search);
    return written_to_utc(&search->written, search->zone, local) <= search->now;
}

static int64_t day_of_date(const Search *search) {
    Civil date = search->written.civil;
    if (written_has(&search->written, WRITTEN_YEAR))
        return civil_day_number(date.year, date.month, date.day);
    for (int year = civil_from_local(search->local_now).year;;
         year += search->looks_back ? -1 : 1) {
        int64_t day = civil_day_number(year, date.month, date.day);
        if (date.day <= civil_month_length(year, date.month) &&
            is_past(search, day) == search->looks_back)
            return day;
    }
}

static int64_t day_of(const Search *search) {
    const Written *written = &search->written;
    int64_t today = floor_divide(search->local_now, DAY);
    if (written_has(written, WRITTEN_DATE))
        return day_of_date(search);
    if (written_has(written, WRITTEN_WEEKDAY)) {
        int64_t day = today + (written->weekday - civil_weekday(today) + 7) % 7;
        bool is_over = day == today && (written_has(written, WRITTEN_NEXT) || is_past(search, day));
        day = is_over ? day + 7 : day;
        return search->looks_back && !written_has(written, WRITTEN_NEXT) ? day - 7 : day;
    }
    /* Looking ahead, nobody means the midnight that began today. */
    if (written_has(written, WRITTEN_NEAR_DAY))
        return today + written->days_ahead +
               (written_has(written, WRITTEN_NAMED_HOUR) && written->civil.hour == 0 &&
                written->days_ahead == 0 && !search->looks_back);
    /* As in at(1), a time alone moves to tomorrow only if it is past after its shift. */
    return today - search->looks_back +
           (shifted_utc(search, today * DAY + time_of_day(search)) <= search->now);
}

static bool find_instant(Search *search, Micros *out, Problem *problem) {
    Written *written = &search->written;
    Problem cause;
    if (!written_check(written, &search->zone, &cause))
        return problem_set(problem, "%.400s; " EXAMPLES, cause.text);
    search->local_now = written_to_local(written, search->zone, search->now);
    Micros instant = shifted_now(search);
    if (written_has(written, WRITTEN_ANY_DAY) ||
        (written_has(written, WRITTEN_TIME) && !written_has(written, WRITTEN_NOW))) {
        int64_t day = day_of(search);
        if (!written_check_weekday(written, day, problem))
            return false;
        instant = shifted_utc(search, day * DAY + time_of_day(search));
    }
    return written_check_result(written, search->zone, instant, problem) &&
           instant_accept(instant, out, problem);
}

static bool read_number(Span text, const Zone *zone, Micros *out, Problem *problem) {
    Micros instant;
    if (!instant_parse(text, zone, &instant, problem))
        return false;
    if (text_peek(text) == '@' || instant >= INSTANT_FIRST_NUMBER) {
        *out = instant;
        return true;
    }
    return problem_set(problem,
                       "%s is ambiguous as a time; write a time of day like 14:30 or 5pm, a delay "
                       "like +15min, or Unix seconds like @1893456000",
                       text_excerpt(text).text);
}

static bool is_number(Span text) {
    Span rest = text;
    if (text_take_while(&rest, is_digit).length == TIME_DIGITS && rest.length == 0)
        return false;
    return text_peek(text) == '@' || decimal_parse(text, 1, &(Micros){0});
}

/* Takes the start of "+15min" or "in 2 hours". */
static bool take_delay_mark(Span *rest) {
    return text_take(rest, '+') ||
           (text_take_prefix(rest, SPAN("in")) && !is_letter(text_peek(*rest)));
}

/* "-5min" alone is likelier a slip than a wish for the past, and "4pm +10" lacks a unit. */
static bool is_complete(const Written *written) {
    if (written_has(written, WRITTEN_HOURS_OFFSET) && !written_has(written, WRITTEN_DATE))
        return false;
    return !written->is_shifted_back || written_has(written, WRITTEN_ANY_DAY | WRITTEN_TIME);
}

static bool refuse_form(Span text, Problem *problem) {
    Micros length;
    if (duration_parse(text, &length, problem) && length > 0)
        return problem_set(problem, "\"%s\" is a duration, not a time; write \"+%s\" for a delay",
                           text_excerpt(text).text, text_excerpt(text).text);
    return problem_set(problem, "cannot read \"%s\" as a time; " EXAMPLES, text_excerpt(text).text);
}

/* Outside a full timestamp, "9:00-10:00" is likelier a span of time than a time in Hawaii. */
static bool check_is_no_span(const Written *written, Span text, Problem *problem) {
    const char *dash = memchr(text.bytes, '-', text.length);
    if (written_has(written, WRITTEN_YEAR) || !written->is_west || !dash || dash == text.bytes ||
        !is_digit(dash[-1]))
        return true;
    return problem_set(problem,
                       "\"%s\" is ambiguous: give one time, not a span, or put a space before an "
                       "offset from UTC",
                       text_excerpt(text).text);
}

static bool read_time(Span text, Search search, Micros *out, Problem *problem) {
    Span rest = text;
    bool is_delay = take_delay_mark(&rest);
    Micros delay;
    if (is_delay && duration_parse(rest, &delay, problem))
        return delay >= 0 ? instant_accept(search.now + delay, out, problem)
                          : problem_set(problem, "a delay must not be negative");
    if (!is_delay && is_number(text))
        return read_number(text, search.zone, out, problem);
    if (forms_read(text, true, &search.written) && is_complete(&search.written))
        return check_is_no_span(&search.written, text, problem) &&
               find_instant(&search, out, problem);
    return is_delay ? false : refuse_form(text, problem);
}

bool when_parse(const char *typed, const Zone *zone, Micros now, Micros *out, Problem *problem) {
    return read_time(text_trim(span_of(typed)), (Search){.zone = zone, .now = now}, out, problem);
}

bool when_parse_past(const char *typed, const Zone *zone, Micros now, Micros *out,
                     Problem *problem) {
    Span text = text_trim(span_of(typed));
    Micros age;
    /* Without a unit at its end, "2200" or "22:00:00" is a time of day. */
    if (text.length > 0 && is_letter(text.bytes[text.length - 1]) &&
        duration_parse(text, &age, problem))
        return instant_accept(now - (age < 0 ? -age : age), out, problem);
    if (!read_time(text, (Search){.zone = zone, .now = now, .looks_back = true}, out, problem))
        return false;
    return *out <= now || problem_set(problem, "\"%s\" is still to come", text_excerpt(text).text);
}
