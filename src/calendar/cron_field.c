#include "calendar/cron_field.h"

#include "calendar/civil.h"
#include "calendar/text.h"

#define SUNDAY_AGAIN 7
#define MOST_DAYS_BEFORE_LAST 30

const CronFieldRule CRON_FIELD_RULES[CRON_FIELDS] = {
    [CRON_SECONDS] = {"second", 0, 59, 60, ""},
    [CRON_MINUTES] = {"minute", 0, 59, 60, ""},
    [CRON_HOURS] = {"hour", 0, 23, 24, ""},
    [CRON_DAYS] = {"day of month", 1, 31, 31, ", also as in L, L-3, 15W or LW"},
    [CRON_MONTHS] = {"month", 1, 12, 12, " or JAN-DEC"},
    [CRON_WEEKDAYS] = {"day of week", 0, SUNDAY_AGAIN, 7, " or SUN-SAT, also as in FRIL or FRI#2"},
    [CRON_YEARS] = {"year", 1970, 2199, 230, ""},
};

typedef struct Reader {
    CronItem *item;
    const CronFieldRule *rule;
    Span rest;
    Problem *problem;
} Reader;

static bool refuse(const Reader *reader, const char *fault) {
    const CronFieldRule *rule = reader->rule;
    return problem_set(reader->problem, "\"%s\" in the %s field %s; the field takes %d-%d%s",
                       text_excerpt(reader->item->text).text, rule->name, fault, rule->low,
                       rule->high, rule->extras);
}

static bool refuse_form(const Reader *reader) {
    Span rest = reader->item->text;
    if (text_equal(text_take_while(&rest, is_letter), SPAN("H")))
        return refuse(reader, "is Jenkins's dialect: write a value or *, and spread timers with "
                              "\"jitter\"");
    return refuse(reader, "is not a value, a range or a step");
}

/* No weekday's name has an L in it, so the one in "FRIL" is never part of the name. */
static bool is_weekday_letter(char c) {
    return is_letter(c) && to_lower(c) != 'l';
}

static int take_name(Reader *reader) {
    if (reader->item->field == CRON_MONTHS)
        return civil_month_named(text_take_while(&reader->rest, is_letter));
    if (reader->item->field == CRON_WEEKDAYS)
        return civil_weekday_named(text_take_while(&reader->rest, is_weekday_letter));
    return -1;
}

static bool take_value(Reader *reader, int *value, bool *is_number) {
    *is_number = text_take_number(&reader->rest, value);
    if (!*is_number) {
        *value = take_name(reader);
        return *value >= 0 || refuse_form(reader);
    }
    return (*value >= reader->rule->low && *value <= reader->rule->high) ||
           refuse(reader, "is out of range");
}

static bool take_step(Reader *reader) {
    int *step = &reader->item->step;
    return !text_take(&reader->rest, '/') || (text_take_number(&reader->rest, step) && *step > 0) ||
           refuse(reader, "needs a step of 1 or more");
}

/* Takes what follows a first value. Without a dash, a step runs to the end of the field. */
static bool take_range_end(Reader *reader) {
    CronItem *item = reader->item;
    if (!text_take(&reader->rest, '-')) {
        if (text_peek(reader->rest) == '/')
            item->last = reader->rule->high;
        return true;
    }
    if (!take_value(reader, &item->last, &item->last_is_number))
        return false;
    return item->first <= item->last || item->field != CRON_YEARS ||
           refuse(reader, "runs backwards");
}

/* Takes what follows an L. */
static bool take_days_before_last(Reader *reader) {
    CronItem *item = reader->item;
    if (text_take(&reader->rest, '-') &&
        (!text_take_number(&reader->rest, &item->first) || item->first > MOST_DAYS_BEFORE_LAST))
        return refuse(reader, "needs a number from 0 to 30 after the L-");
    item->last = item->first;
    item->is_before_last = true;
    item->is_workday = text_take(&reader->rest, 'w');
    return true;
}

/* Takes what follows a #. */
static bool take_week(Reader *reader) {
    int week;
    if (!text_take_number(&reader->rest, &week) || week < 1 || week > 5)
        return refuse(reader, "needs a number from 1 to 5 after the #");
    reader->item->week = week - 1;
    return true;
}

static bool take_item(Reader *reader) {
    CronItem *item = reader->item;
    if (text_take(&reader->rest, '*') || text_take(&reader->rest, '?')) {
        item->is_wildcard = true;
        item->first = reader->rule->low;
        item->last = reader->rule->high;
        return take_step(reader);
    }
    if (item->field == CRON_DAYS && text_take(&reader->rest, 'l'))
        return take_days_before_last(reader);
    if (!take_value(reader, &item->first, &item->first_is_number))
        return false;
    item->last = item->first;
    item->last_is_number = item->first_is_number;
    if (item->field == CRON_DAYS && text_take(&reader->rest, 'w'))
        item->is_workday = true;
    else if (item->field == CRON_WEEKDAYS && text_take(&reader->rest, 'l'))
        item->week = CRON_LAST_WEEK;
    else if (item->field == CRON_WEEKDAYS && text_take(&reader->rest, '#'))
        return take_week(reader);
    else
        return take_range_end(reader) && take_step(reader);
    return true;
}

bool cron_item_parse(CronField field, Span text, CronItem *item, Problem *problem) {
    *item = (CronItem){.field = field, .text = text, .step = 1, .week = -1};
    Reader reader = {item, &CRON_FIELD_RULES[field], text, problem};
    if (text.length == 0)
        return problem_set(problem, "there is a stray comma: write lists without spaces");
    return take_item(&reader) && (reader.rest.length == 0 || refuse_form(&reader));
}

uint64_t cron_weekday_bits(int week, int weekday) {
    const uint64_t sunday_of_every_week = 1U | 1U << 7 | 1U << 14 | 1U << 21 | 1U << 28;
    return (week < 0 ? sunday_of_every_week : UINT64_C(1) << 7 * week) << weekday % 7;
}

static uint64_t bits_between(int first, int last) {
    return (UINT64_C(2) << last) - (UINT64_C(1) << first);
}

static uint64_t bits_of(const CronItem *item) {
    int size = CRON_FIELD_RULES[item->field].size, high = CRON_FIELD_RULES[item->field].high;
    int end = item->last < item->first ? item->last + size : item->last;
    if (item->step == 1 && end == item->last && item->field != CRON_WEEKDAYS)
        return bits_between(item->first, end);
    if (item->is_wildcard && item->step == 1)
        return CRON_ALL_WEEKDAYS;
    uint64_t bits = 0;
    for (int value = item->first; value <= end; value += item->step)
        bits |= item->field == CRON_WEEKDAYS ? cron_weekday_bits(item->week, value)
                                             : UINT64_C(1) << (value > high ? value - size : value);
    return bits;
}

static void set_years(const CronItem *item, Cron *cron) {
    if (item->is_wildcard && item->step == 1)
        return;
    cron->first_year = (uint16_t)item->first;
    cron->last_year = (uint16_t)item->last;
    cron->year_step = (uint16_t)(item->step < UINT16_MAX ? item->step : UINT16_MAX);
}

static void add_bits(CronField field, uint64_t bits, Cron *cron) {
    switch (field) {
    case CRON_SECONDS:
        cron->seconds |= bits;
        break;
    case CRON_MINUTES:
        cron->minutes |= bits;
        break;
    case CRON_HOURS:
        cron->hours |= (uint32_t)bits;
        break;
    case CRON_DAYS:
        cron->days.by_date |= (uint32_t)bits;
        break;
    case CRON_MONTHS:
        cron->months |= (uint16_t)bits;
        break;
    default:
        cron->weekdays |= bits;
    }
}

void cron_item_add(const CronItem *item, Cron *cron) {
    CronDays *days = item->is_workday ? &cron->workdays : &cron->days;
    if (item->field == CRON_YEARS)
        set_years(item, cron);
    else if (item->field == CRON_DAYS)
        *(item->is_before_last ? &days->before_last : &days->by_date) |= (uint32_t)bits_of(item);
    else
        add_bits(item->field, bits_of(item), cron);
}

bool cron_field_add_plain(CronField field, Span text, Cron *cron) {
    const CronFieldRule *rule = &CRON_FIELD_RULES[field];
    if (field == CRON_YEARS || text.length == 0 || text.length > 2)
        return false;
    char first = text.bytes[0], last = text.bytes[text.length - 1];
    if (first == '*' && text.length == 1) {
        add_bits(field,
                 field == CRON_WEEKDAYS ? CRON_ALL_WEEKDAYS : bits_between(rule->low, rule->high),
                 cron);
        return true;
    }
    int value = (text.length == 2 ? 10 * (first - '0') : 0) + last - '0';
    if (!is_digit(first) || !is_digit(last) || value < rule->low || value > rule->high)
        return false;
    add_bits(field, field == CRON_WEEKDAYS ? cron_weekday_bits(-1, value) : UINT64_C(1) << value,
             cron);
    return true;
}

bool cron_field_is_starred(Span text) {
    return text_peek(text) == '*' || text_peek(text) == '?';
}
