/* From the text of a schedule to its sets. Each field is a list of items, and each adds bits. */
#include "calendar/civil.h"
#include "calendar/cron.h"
#include "calendar/text.h"

#define SUNDAY_AGAIN 7
#define SHORTEST_NAME 3
#define LEAP_YEAR 2000
#define COMMON_YEAR 2001

typedef enum Field {
    SECONDS,
    MINUTES,
    HOURS,
    DAYS,
    MONTHS,
    WEEKDAYS,
    FIELDS
} Field;

static const struct {
    const char *name;
    int low;
    int high;
    const char *extras;
} FORMS[FIELDS] = {
    [SECONDS] = {"second", 0, 59, ""},
    [MINUTES] = {"minute", 0, 59, ""},
    [HOURS] = {"hour", 0, 23, ""},
    [DAYS] = {"day of month", 1, 31, ", or L for the last"},
    [MONTHS] = {"month", 1, 12, " or JAN-DEC"},
    [WEEKDAYS] = {"day of week", 0, SUNDAY_AGAIN, " or SUN-SAT, also as in 5L or 5#2"},
};

static const struct {
    const char *name;
    const char *schedule;
} MACROS[] = {
    {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
};

/* One entry of a field's list, while it is being read. */
typedef struct Item {
    Field field;
    Span text;
    Span rest;
    Problem *problem;
} Item;

static bool refuse(const Item *item, const char *fault) {
    return problem_set(item->problem, "\"%s\" in the %s field %s; the field takes %d-%d%s",
                       text_excerpt(item->text).text, FORMS[item->field].name, fault,
                       FORMS[item->field].low, FORMS[item->field].high, FORMS[item->field].extras);
}

static bool refuse_form(const Item *item) {
    return refuse(item, "is not a value, a range or a step");
}

static bool is_wildcard(char c) {
    return c == '*' || c == '?';
}

static bool is_not_comma(char c) {
    return c != ',';
}

/* No weekday's name has an L in it, so the one in "FRIL" is never part of the name. */
static bool is_weekday_letter(char c) {
    return is_letter(c) && to_lower(c) != 'l';
}

static bool take_name(Item *item, int *value) {
    bool is_month = item->field == MONTHS;
    Span word = text_take_while(&item->rest, is_month ? is_letter : is_weekday_letter);
    if (word.length < SHORTEST_NAME)
        return false;
    for (*value = is_month; *value <= (is_month ? 12 : 6); ++*value)
        if (text_abbreviates(word,
                             is_month ? civil_month_name(*value) : civil_weekday_name(*value)))
            return true;
    return false;
}

static bool take_value(Item *item, int *value) {
    if (!text_take_number(&item->rest, value))
        return (item->field >= MONTHS && take_name(item, value)) || refuse_form(item);
    return (*value >= FORMS[item->field].low && *value <= FORMS[item->field].high) ||
           refuse(item, "is out of range");
}

/* Takes what follows a first value. Without a dash, a step runs to the end of the field. */
static bool take_range_end(Item *item, int first, int *last) {
    if (!text_take(&item->rest, '-')) {
        *last = text_peek(item->rest) == '/' ? FORMS[item->field].high : first;
        return true;
    }
    if (!take_value(item, last))
        return false;
    if (item->field == WEEKDAYS && *last == 0 && first > 0)
        *last = SUNDAY_AGAIN;
    return first <= *last || refuse(item, "runs backwards: split it into two ranges with a comma");
}

static uint64_t weekday_bit(int week, int weekday) {
    return UINT64_C(1) << (7 * week + weekday % 7);
}

static uint64_t bits_of_value(Field field, int value) {
    if (field != WEEKDAYS)
        return UINT64_C(1) << value;
    uint64_t bits = 0;
    for (int week = 0; week < CRON_LAST_WEEK; week++)
        bits |= weekday_bit(week, value);
    return bits;
}

static bool take_steps(Item *item, int first, int last, uint64_t *set) {
    int step = 1;
    if (text_take(&item->rest, '/') && (!text_take_number(&item->rest, &step) || step == 0))
        return refuse(item, "needs a step of 1 or more");
    for (int value = first; value <= last; value += step)
        *set |= bits_of_value(item->field, value);
    return true;
}

static bool take_week(Item *item, int weekday, uint64_t *set) {
    int week;
    if (!text_take_number(&item->rest, &week) || week < 1 || week > 5)
        return refuse(item, "needs a number from 1 to 5 after the #");
    *set |= weekday_bit(week - 1, weekday);
    return true;
}

static bool take_item(Item *item, uint64_t *set) {
    if (text_take(&item->rest, '*') || text_take(&item->rest, '?'))
        return take_steps(item, FORMS[item->field].low, FORMS[item->field].high, set);
    if (item->field == DAYS && text_take(&item->rest, 'l')) {
        *set |= 1U << CRON_LAST_DAY;
        return true;
    }
    int first, last;
    if (!take_value(item, &first))
        return false;
    if (item->field == WEEKDAYS && text_take(&item->rest, 'l')) {
        *set |= weekday_bit(CRON_LAST_WEEK, first);
        return true;
    }
    if (item->field == WEEKDAYS && text_take(&item->rest, '#'))
        return take_week(item, first, set);
    return take_range_end(item, first, &last) && take_steps(item, first, last, set);
}

static bool read_field(Field field, Span text, uint64_t *set, Problem *problem) {
    Span list = text;
    do {
        Span entry = text_take_while(&list, is_not_comma);
        Item item = {field, entry.length ? entry : text, entry, problem};
        if (entry.length == 0)
            return refuse(&item, "has a stray comma: write lists without spaces");
        if (!take_item(&item, set))
            return false;
        if (item.rest.length)
            return refuse_form(&item);
    } while (text_take(&list, ','));
    return true;
}

static bool expand_macro(Span *text, Problem *problem) {
    Span name = text_trim(*text);
    for (size_t i = 0; i < sizeof MACROS / sizeof *MACROS; i++) {
        if (text_equal(name, span_of(MACROS[i].name))) {
            *text = span_of(MACROS[i].schedule);
            return true;
        }
    }
    return problem_set(problem,
                       "unknown macro \"%s\"; there are @hourly, @daily, @weekly, @monthly and "
                       "@yearly, and \"every\" gives a fixed period",
                       text_excerpt(name).text);
}

static bool split_fields(Span text, Span fields[FIELDS], Problem *problem) {
    size_t count = 0;
    for (; text.length; text_skip_spaces(&text), count++) {
        Span word = text_take_until_space(&text);
        if (count < FIELDS)
            fields[count] = word;
    }
    if (count != FIELDS && count != FIELDS - 1)
        return problem_set(problem,
                           "a schedule has 5 fields (minute, hour, day of month, month, day of "
                           "week), or 6 with seconds first, but this has %zu",
                           count);
    if (count < FIELDS) {
        memmove(fields + 1, fields, count * sizeof *fields);
        fields[SECONDS] = SPAN("0");
    }
    return true;
}

/* Every month starts on each weekday in some year, and February does so in both its lengths. */
static bool matches_in_month(const Cron *cron, int month) {
    for (int weekday = 0; weekday < 7; weekday++)
        if (cron_days_of_month(cron, civil_month_length(LEAP_YEAR, month), weekday) ||
            cron_days_of_month(cron, civil_month_length(COMMON_YEAR, month), weekday))
            return true;
    return false;
}

static bool check_can_fire(const Cron *cron, Problem *problem) {
    for (int month = 1; month <= 12; month++)
        if ((cron->months >> month & 1) && matches_in_month(cron, month))
            return true;
    int month = __builtin_ctz(cron->months);
    int day = __builtin_ctz(cron->days);
    if (day > civil_month_length(LEAP_YEAR, month))
        return problem_set(problem, "the schedule can never fire: %s has no day %d",
                           civil_month_name(month), day);
    return problem_set(problem, "the schedule can never fire: no date fits both its day of month "
                                "and its day of week");
}

bool cron_parse(Span text, Cron *cron, Problem *problem) {
    text_skip_spaces(&text);
    if (text_peek(text) == '@' && !expand_macro(&text, problem))
        return false;
    if (span_starts_with(text, SPAN("TZ=")) || span_starts_with(text, SPAN("CRON_TZ=")))
        return problem_set(problem, "a schedule has no zone in it; give the zone as \"tz\"");
    Span fields[FIELDS] = {0};
    if (!split_fields(text, fields, problem))
        return false;
    uint64_t sets[FIELDS] = {0};
    for (Field field = 0; field < FIELDS; field++)
        if (!read_field(field, fields[field], &sets[field], problem))
            return false;
    Cron parsed = {
        .seconds = sets[SECONDS],
        .minutes = sets[MINUTES],
        .hours = (uint32_t)sets[HOURS],
        .days = (uint32_t)sets[DAYS],
        .months = (uint16_t)sets[MONTHS],
        .weekdays = sets[WEEKDAYS],
        .either_day =
            !is_wildcard(text_peek(fields[DAYS])) && !is_wildcard(text_peek(fields[WEEKDAYS])),
        .follows_real_time =
            is_wildcard(text_peek(fields[MINUTES])) || is_wildcard(text_peek(fields[HOURS])),
    };
    if (!check_can_fire(&parsed, problem))
        return false;
    *cron = parsed;
    return true;
}
