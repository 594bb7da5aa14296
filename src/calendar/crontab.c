#include "calendar/crontab.h"

#include <stdio.h>

#include "calendar/civil.h"
#include "calendar/cron_line.h"
#include "calendar/text.h"

#define TEXT_SIZE sizeof((CrontabSchedule){0}.text)

/* A text that has filled its room is too long. */
typedef struct List {
    char text[TEXT_SIZE + 1];
    size_t length;
} List;

typedef struct Rewriting {
    List lists[CRON_FIELDS];
    uint64_t seed;
    Problem *warning;
    Problem *problem;
} Rewriting;

static void append(List *list, char separator, Span text) {
    if (list->length && list->length < TEXT_SIZE)
        list->text[list->length++] = separator;
    for (size_t i = 0; i < text.length && list->length < TEXT_SIZE; i++)
        list->text[list->length++] = text.bytes[i];
}

static void append_number(List *list, const char *prefix, int number) {
    char text[16];
    snprintf(text, sizeof text, "%s%d", prefix, number);
    append(list, ',', span_of(text));
}

static bool read_bound(CronField field, Span text, int *bound, Problem *problem) {
    CronItem item;
    if (text.length == 0)
        return true;
    if (!cron_item_parse(field, text, &item, problem))
        return false;
    *bound = item.first;
    return (item.first == item.last && !item.is_before_last) ||
           problem_set(problem, "a ~ in the %s field stands between two plain values",
                       CRON_FIELD_RULES[field].name);
}

static bool draw_value(Rewriting *rewriting, CronField field, Span from, Span to) {
    int low = CRON_FIELD_RULES[field].low, high = CRON_FIELD_RULES[field].high;
    if (!read_bound(field, from, &low, rewriting->problem) ||
        !read_bound(field, to, &high, rewriting->problem))
        return false;
    if (low > high)
        return problem_set(rewriting->problem, "the range %d~%d in the %s field runs backwards",
                           low, high, CRON_FIELD_RULES[field].name);
    rewriting->seed = (rewriting->seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    int drawn = low + (int)((rewriting->seed >> 32) % (uint64_t)(high - low + 1));
    append_number(&rewriting->lists[field], "", drawn);
    return true;
}

/* "FRI-SUN" only seems to, as Sunday is also day 7. */
static bool runs_backwards(const CronItem *item) {
    return item->last < item->first && !(item->field == CRON_WEEKDAYS && item->last == SUNDAY);
}

static bool rewrite_item(Rewriting *rewriting, CronField field, Span text) {
    const CronFieldRule *rule = &CRON_FIELD_RULES[field];
    List *list = &rewriting->lists[field];
    Span from, to = text;
    if (text_take_until(&to, '~', &from))
        return draw_value(rewriting, field, from, to);
    CronItem item;
    if (!cron_item_parse(field, text, &item, rewriting->problem))
        return false;
    if (runs_backwards(&item))
        problem_set(rewriting->warning,
                    "\"%s\" in the %s field runs backwards, and in cron matches nothing; split it "
                    "into two ranges with a comma",
                    text_excerpt(text).text, rule->name);
    else if (!cron_step_is_too_large(&item))
        append(list, ',', text);
    else if (item.is_wildcard)
        append_number(list, "*/", rule->size);
    else
        append_number(list, "", item.first);
    return true;
}

static bool rewrite_fields(Rewriting *rewriting, const CronLine *line) {
    for (CronField field = CRON_MINUTES; field <= CRON_WEEKDAYS; field++) {
        Span rest = line->fields[field], text;
        for (bool more = true; more;) {
            more = text_take_until(&rest, ',', &text);
            if (!rewrite_item(rewriting, field, text))
                return false;
        }
    }
    return true;
}

/* Where either day field may match and one matches nothing, the other decides alone. */
static void drop_empty_day_field(Rewriting *rewriting, const CronLine *line) {
    List *days = &rewriting->lists[CRON_DAYS], *weekdays = &rewriting->lists[CRON_WEEKDAYS];
    if (!cron_field_is_starred(line->fields[CRON_DAYS]) &&
        !cron_field_is_starred(line->fields[CRON_WEEKDAYS]) && (!days->length || !weekdays->length))
        append(days->length ? weekdays : days, ',', SPAN("*"));
}

bool crontab_schedule_read(Span fields, uint64_t seed, CrontabSchedule *out, Problem *problem) {
    *out = (CrontabSchedule){0};
    Rewriting rewriting = {.seed = seed, .warning = &out->warning, .problem = problem};
    CronLine line;
    if (!cron_line_split(fields, &line, problem))
        return false;
    if (line.count != 5)
        return problem_set(problem, "a crontab line has 5 time fields, not %zu", line.count);
    if (!rewrite_fields(&rewriting, &line))
        return false;
    drop_empty_day_field(&rewriting, &line);

    List whole = {0};
    for (CronField field = CRON_MINUTES; field <= CRON_WEEKDAYS; field++) {
        const List *list = &rewriting.lists[field];
        out->never_fires |= list->length == 0;
        append(&whole, ' ', (Span){list->text, list->length});
    }
    if (whole.length == TEXT_SIZE)
        return problem_set(problem, "the time fields are longer than %zu bytes", TEXT_SIZE - 1);
    memcpy(out->text, whole.text, whole.length);
    /* Every item is valid, so all that can be wrong is that no date matches. */
    if (!out->never_fires)
        out->never_fires = !cron_parse(span_of(out->text), &(Cron){0}, &out->warning);
    return true;
}
