#include "calendar/cron_dialect.h"

#include <stdio.h>

#include "calendar/civil.h"
#include "calendar/text.h"

/* There is room for each weekday of each week, as in "FRI#2,". */
typedef struct FieldText {
    char text[7 * (CRON_LAST_WEEK + 1) * 6 + 1];
    size_t length;
} FieldText;

/* Changes an item that was read with cron's numbers. False if the dialect has no such item. */
typedef bool Numbering(CronItem *item);

static bool as_quartz(CronItem *item) {
    item->first -= item->first_is_number;
    item->last -= item->last_is_number;
    return item->first >= 0 && item->last >= 0;
}

static bool as_spring(CronItem *item) {
    item->first += item->is_wildcard;
    return true;
}

/* The set that a day of week field stands for, or 0 if the dialect would refuse it. */
static uint64_t weekdays_in(Span list, Numbering *renumber) {
    Cron cron = {0};
    text_take(&list, '+');
    for (bool more = true; more;) {
        Span text;
        CronItem item;
        Problem ignored;
        more = text_take_until(&list, ',', &text);
        if (!cron_item_parse(CRON_WEEKDAYS, text, &item, &ignored) || !renumber(&item))
            return 0;
        cron_item_add(&item, &cron);
    }
    return cron.weekdays;
}

static bool has_weekday(uint64_t weekdays, int week, int weekday) {
    uint64_t bits = cron_weekday_bits(week, weekday);
    return weekday <= SATURDAY && (weekdays & bits) == bits;
}

static void put_weekday(FieldText *out, char separator, int weekday, const char *suffix) {
    if (out->length)
        out->text[out->length++] = separator;
    for (size_t i = 0; i < 3; i++)
        out->text[out->length++] = to_upper(civil_weekday_name(weekday)[i]);
    out->length = (size_t)(stpcpy(out->text + out->length, suffix) - out->text);
}

/* Writes a set with names, which every dialect reads alike. */
static Span name_weekdays(uint64_t weekdays, FieldText *out) {
    static const char *const WEEKS[] = {"#1", "#2", "#3", "#4", "#5", "L"};
    out->length = 0;
    for (int day = SUNDAY; day <= SATURDAY; day++) {
        if (!has_weekday(weekdays, -1, day)) {
            for (int week = 0; week <= CRON_LAST_WEEK; week++)
                if (has_weekday(weekdays, week, day))
                    put_weekday(out, ',', day, WEEKS[week]);
        } else if (day == SUNDAY || !has_weekday(weekdays, -1, day - 1)) {
            put_weekday(out, ',', day, "");
        } else if (!has_weekday(weekdays, -1, day + 1)) {
            put_weekday(out, '-', day, "");
        }
    }
    return (Span){out->text, out->length};
}

static CronLineText line_with(CronLine line, CronField field, Span text) {
    line.fields[field] = text;
    return cron_line_text(&line);
}

static bool is_question_mark(Span field) {
    return span_equal(field, SPAN("?"));
}

/* One place off, AWS's two day fields land on the hours and the months, and its year on weekdays.
 */
static bool is_aws(const CronLine *line) {
    Span first = line->fields[CRON_SECONDS], last = line->fields[CRON_WEEKDAYS];
    int year;
    return line->count == 6 && (is_question_mark(line->fields[CRON_HOURS]) ||
                                is_question_mark(line->fields[CRON_MONTHS]) ||
                                text_take_prefix(&first, SPAN("cron(")) ||
                                (text_take_number(&last, &year) == 4 && year > 1000));
}

static CronLine from_aws(const CronLine *aws) {
    CronLine line = {.fields[CRON_SECONDS] = SPAN("0")};
    for (CronField field = CRON_MINUTES; field < CRON_FIELDS; field++)
        line.fields[field] =
            is_question_mark(aws->fields[field - 1]) ? SPAN("*") : aws->fields[field - 1];
    Span last = line.fields[CRON_YEARS];
    if (text_take_prefix(&line.fields[CRON_MINUTES], SPAN("cron(")))
        text_take_until(&last, ')', &line.fields[CRON_YEARS]);
    line.count = span_equal(line.fields[CRON_YEARS], SPAN("*")) ? 5 : 7;
    return line;
}

bool cron_check_is_not_aws(const CronLine *line, Problem *problem) {
    if (!is_aws(line))
        return true;
    CronLine meant = from_aws(line);
    Span *field = &meant.fields[CRON_WEEKDAYS];
    /* An L alone is the last day of AWS's week. */
    uint64_t weekdays = weekdays_in(text_equal(*field, SPAN("L")) ? SPAN("7") : *field, as_quartz);
    FieldText names;
    if (weekdays && !span_equal(*field, SPAN("*")))
        *field = name_weekdays(weekdays, &names);
    return problem_set(problem,
                       "this is AWS's dialect, with no seconds and a year last; write \"%s\", and "
                       "give the zone, which in AWS is UTC by default",
                       cron_line_text(&meant).text);
}

bool cron_check_weekday_numbers(const CronLine *line, const Cron *cron, Problem *problem) {
    Span field = line->fields[CRON_WEEKDAYS];
    if (line->count == 5 || (field.length == 1 && cron_field_is_starred(field)))
        return true;
    bool may_be_quartz = line->count == 7 || is_question_mark(line->fields[CRON_DAYS]);
    uint64_t quartz = may_be_quartz ? weekdays_in(field, as_quartz) : 0;
    quartz = quartz ? quartz : cron->weekdays;
    bool has_step = memchr(field.bytes, '/', field.length);
    uint64_t spring = has_step ? weekdays_in(field, as_spring) : cron->weekdays;
    if (quartz == spring)
        return true;
    FieldText names;
    CronLineText for_quartz = line_with(*line, CRON_WEEKDAYS, name_weekdays(quartz, &names));
    CronLineText for_spring = line_with(*line, CRON_WEEKDAYS, name_weekdays(spring, &names));
    return problem_set(problem,
                       "Quartz and Spring number the days of the week differently, so name them: "
                       "write \"%s\" for Quartz's meaning, or \"%s\" for Spring's",
                       for_quartz.text, for_spring.text);
}

bool cron_check_day_fields(const CronLine *line, const Cron *cron, Problem *problem) {
    bool has_all_dates = cron->days.by_date == CRON_ALL_DATES;
    bool has_all_weekdays = (cron->weekdays & CRON_ALL_WEEKDAYS) == CRON_ALL_WEEKDAYS;
    if (line->count == 5 || !cron->either_day || (has_all_dates && has_all_weekdays))
        return true;
    FieldText names;
    char both[sizeof names.text + 1];
    name_weekdays(cron->weekdays, &names);
    snprintf(both, sizeof both, "%s%s", has_all_dates ? "" : "+", names.text);
    CronLine meant = *line;
    meant.fields[CRON_DAYS] = has_all_dates ? SPAN("*") : line->fields[CRON_DAYS];
    meant.fields[CRON_WEEKDAYS] = has_all_weekdays ? SPAN("*") : span_of(both);
    return problem_set(
        problem,
        "dialects differ on whether both day fields must match: for both, as in "
        "Spring, write \"%s\"; for either, as in cron, use five fields or two timers",
        cron_line_text(&meant).text);
}
