/* From the text of a schedule to its sets. */
#include "calendar/civil.h"
#include "calendar/cron_dialect.h"
#include "calendar/text.h"

/* A schedule while it is read. `doubt` says why the result is ambiguous, if it is. */
typedef struct Reading {
    Cron cron;
    Problem *problem;
    Problem *doubt;
} Reading;

static void doubt_step(Reading *reading, const CronItem *item) {
    reading->cron.is_ambiguous = true;
    problem_set(reading->doubt,
                "the step of \"%s\" is larger than the %s field, which has %d values and then "
                "starts again; \"every\" gives a fixed period",
                text_excerpt(item->text).text, CRON_FIELD_RULES[item->field].name,
                CRON_FIELD_RULES[item->field].size);
}

static bool read_field(Reading *reading, CronField field, Span list) {
    for (bool more = true; more;) {
        Span text;
        more = text_take_until(&list, ',', &text);
        CronItem item;
        if (!cron_item_parse(field, text, &item, reading->problem))
            return false;
        if (more && field == CRON_YEARS)
            return problem_set(reading->problem, "the year field takes one year or range, no list");
        cron_item_add(&item, &reading->cron);
        /* To head a list of days with a star and a huge step is cron's idiom for "both fields". */
        bool is_idiom = (field == CRON_DAYS || field == CRON_WEEKDAYS) && item.is_wildcard && more;
        if (cron_step_is_too_large(&item) && !is_idiom)
            doubt_step(reading, &item);
    }
    return true;
}

static bool read_fields(Reading *reading, CronLine line) {
    Span *fields = line.fields;
    bool needs_both = text_take(&fields[CRON_WEEKDAYS], '+');
    for (CronField field = 0; field < (line.count == 7 ? CRON_FIELDS : CRON_YEARS); field++)
        if (!cron_field_add_plain(field, fields[field], &reading->cron) &&
            !read_field(reading, field, fields[field]))
            return false;
    reading->cron.either_day = !needs_both && !cron_field_is_starred(fields[CRON_DAYS]) &&
                               !cron_field_is_starred(fields[CRON_WEEKDAYS]);
    reading->cron.follows_real_time =
        cron_field_is_starred(fields[CRON_MINUTES]) || cron_field_is_starred(fields[CRON_HOURS]);
    return true;
}

static bool check_can_fire(const Cron *cron, Problem *problem) {
    if (cron_matches_a_date(cron))
        return true;
    int month = __builtin_ctz(cron->months);
    int day = cron->days.by_date ? __builtin_ctz(cron->days.by_date) : 0;
    if (day > civil_month_length(LEAP_YEAR, month))
        return problem_set(problem, "the schedule can never fire: %s has no day %d",
                           civil_month_name(month), day);
    return problem_set(problem, "the schedule can never fire: no date fits all of its fields");
}

static bool read_schedule(Reading *reading, Span text) {
    CronLine line;
    Cron *cron = &reading->cron;
    if (!cron_line_split(text, &line, reading->problem))
        return false;
    if (!read_fields(reading, line) || !check_can_fire(cron, reading->problem)) {
        /* Where it applies, that explains the fault better. */
        cron_check_is_not_aws(&line, reading->problem);
        return false;
    }
    cron->is_ambiguous |= !cron_check_is_not_aws(&line, reading->doubt) ||
                          !cron_check_weekday_numbers(&line, cron, reading->doubt) ||
                          !cron_check_day_fields(&line, cron, reading->doubt);
    return true;
}

bool cron_parse(Span text, Cron *cron, Problem *problem) {
    Problem doubt;
    Reading reading = {.problem = problem, .doubt = &doubt};
    if (!read_schedule(&reading, text))
        return false;
    *cron = reading.cron;
    return true;
}

bool cron_admit(const Cron *cron, Span text, Problem *problem) {
    if (cron->is_ambiguous)
        read_schedule(&(Reading){.problem = problem, .doubt = problem}, text);
    return !cron->is_ambiguous;
}

bool cron_zone(Span text, bool is_chosen, const Zone **zone, Problem *problem) {
    Span name;
    if (!cron_line_take_zone(&text, &name))
        return true;
    const Zone *named = zones_find(zone_database(*zone), name, problem);
    if (!named)
        return false;
    if (is_chosen && named != *zone)
        return problem_set(problem, "the schedule names the zone %s, but \"tz\" is %s; give one",
                           zone_name(named), zone_name(*zone));
    *zone = named;
    return true;
}
