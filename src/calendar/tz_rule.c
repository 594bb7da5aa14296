#include "calendar/tz_rule.h"

#include <errno.h>

#include "calendar/civil.h"
#include "calendar/text.h"

#define FIRST_YEAR 1900

/* When in each year the clocks change, by the clock as it stands just before. */
typedef struct YearlyTime {
    enum {
        WEEKDAY_OF_MONTH,
        DAY_WITHOUT_LEAP_DAY,
        DAY_FROM_ZERO
    } form;
    int month;
    int week; /* 5 is the last */
    int day;
    Micros time; /* may be negative, or days long */
} YearlyTime;

typedef struct Rule {
    Micros standard;
    Micros summer;
    Span standard_name;
    Span summer_name;
    bool has_summer;
    YearlyTime start;
    YearlyTime end;
} Rule;

static bool is_in_brackets(char c) {
    return is_letter(c) || is_digit(c) || c == '+' || c == '-';
}

static bool take_abbreviation(Span *rest, Span *name) {
    bool is_bracketed = text_take(rest, '<');
    *name = text_take_while(rest, is_bracketed ? is_in_brackets : is_letter);
    return name->length >= 3 && (!is_bracketed || text_take(rest, '>'));
}

static bool take_ranged(Span *rest, int low, int high, int *value) {
    return text_take_number(rest, value) && *value >= low && *value <= high;
}

static bool take_time(Span *rest, Micros *time) {
    bool negative = text_take_minus(rest);
    int hours, minutes = 0, seconds = 0;
    if (!take_ranged(rest, 0, 167, &hours) ||
        (text_take(rest, ':') && !take_ranged(rest, 0, 59, &minutes)) ||
        (text_take(rest, ':') && !take_ranged(rest, 0, 59, &seconds)))
        return false;
    *time = (hours * HOUR + minutes * MINUTE + seconds * SECOND) * (negative ? -1 : 1);
    return true;
}

/* The notation counts westwards. */
static bool take_offset(Span *rest, Micros *offset) {
    if (!take_time(rest, offset))
        return false;
    *offset = -*offset;
    return true;
}

static bool take_yearly_day(Span *rest, YearlyTime *yearly) {
    if (text_take(rest, 'm')) {
        yearly->form = WEEKDAY_OF_MONTH;
        return take_ranged(rest, 1, 12, &yearly->month) && text_take(rest, '.') &&
               take_ranged(rest, 1, 5, &yearly->week) && text_take(rest, '.') &&
               take_ranged(rest, 0, 6, &yearly->day);
    }
    yearly->form = text_take(rest, 'j') ? DAY_WITHOUT_LEAP_DAY : DAY_FROM_ZERO;
    return take_ranged(rest, yearly->form == DAY_WITHOUT_LEAP_DAY, 365, &yearly->day);
}

static bool take_yearly_time(Span *rest, YearlyTime *yearly) {
    yearly->time = 2 * HOUR;
    return text_take(rest, ',') && take_yearly_day(rest, yearly) &&
           (!text_take(rest, '/') || take_time(rest, &yearly->time));
}

static bool rule_parse(Span rest, Rule *rule) {
    if (!take_abbreviation(&rest, &rule->standard_name) || !take_offset(&rest, &rule->standard))
        return false;
    if (rest.length == 0)
        return true;
    rule->has_summer = true;
    rule->summer = rule->standard + HOUR;
    if (!take_abbreviation(&rest, &rule->summer_name) ||
        (rest.length && text_peek(rest) != ',' && !take_offset(&rest, &rule->summer)))
        return false;
    if (rest.length == 0)
        rest = SPAN(",M3.2.0,M11.1.0"); /* As in glibc, the dates of the United States. */
    return take_yearly_time(&rest, &rule->start) && take_yearly_time(&rest, &rule->end) &&
           rest.length == 0;
}

static int64_t day_in_year(const YearlyTime *yearly, int year) {
    if (yearly->form == DAY_FROM_ZERO)
        return civil_day_number(year, 1, yearly->day + 1);
    if (yearly->form == DAY_WITHOUT_LEAP_DAY)
        return yearly->day < 60 ? civil_day_number(year, 1, yearly->day)
                                : civil_day_number(year, 3, yearly->day - 59);
    int64_t first = civil_day_number(year, yearly->month, 1);
    int days = (yearly->day - civil_weekday(first) + 7) % 7 + 7 * (yearly->week - 1);
    return first + (days < civil_month_length(year, yearly->month) ? days : days - 7);
}

static int append_year(const Rule *rule, int year, Micros after, Offsets *offsets) {
    OffsetChange changes[2] = {
        {day_in_year(&rule->start, year) * DAY + rule->start.time - rule->standard, rule->summer},
        {day_in_year(&rule->end, year) * DAY + rule->end.time - rule->summer, rule->standard},
    };
    bool southern = changes[1].time < changes[0].time;
    int error = 0;
    for (int i = 0; i < 2 && !error; i++) {
        OffsetChange change = changes[i ^ southern];
        if (change.time > after)
            error = offsets_append(offsets, change.time, change.offset);
    }
    return error;
}

int tz_rule_append(Span text, Micros after, Offsets *offsets) {
    Rule rule = {0};
    if (!rule_parse(text, &rule))
        return EINVAL;
    if (offsets_abbreviate(offsets, rule.standard, rule.standard_name) ||
        offsets_abbreviate(offsets, rule.summer, rule.summer_name))
        return ENOMEM;
    int error = offsets->count ? 0 : offsets_append(offsets, INT64_MIN, rule.standard);
    for (int year = FIRST_YEAR; rule.has_summer && !error && year <= OFFSETS_LAST_YEAR; year++)
        error = append_year(&rule, year, after, offsets);
    return error;
}
