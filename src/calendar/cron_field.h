/* The fields of a calendar schedule. Each is a list of items, with commas between them. */
#pragma once

#include "calendar/cron.h"

typedef enum CronField {
    CRON_SECONDS,
    CRON_MINUTES,
    CRON_HOURS,
    CRON_DAYS,
    CRON_MONTHS,
    CRON_WEEKDAYS,
    CRON_YEARS,
    CRON_FIELDS
} CronField;

typedef struct CronFieldRule {
    const char *name;
    int low;
    int high;
    int size; /* how many different values there are */
    const char *extras;
} CronFieldRule;

extern const CronFieldRule CRON_FIELD_RULES[CRON_FIELDS];

/* The values from `first` to `last`, round the field's end if `last` is the smaller. */
typedef struct CronItem {
    CronField field;
    Span text;
    int first;
    int last;
    int step;
    int week; /* of a weekday: from 0, CRON_LAST_WEEK, or -1 for every week */
    bool is_wildcard;
    bool first_is_number; /* not a name or a wildcard */
    bool last_is_number;
    bool is_before_last; /* "L-3" */
    bool is_workday;     /* "15W" */
} CronItem;

bool cron_item_parse(CronField field, Span text, CronItem *item, Problem *problem);
void cron_item_add(const CronItem *item, Cron *cron);

/* A short cut past those two for most fields: adds `text` if it is just a star or a valid number.
 */
bool cron_field_add_plain(CronField field, Span text, Cron *cron);

/* Whether a field starts with `*` or `?`, which decides how it combines with others. */
bool cron_field_is_starred(Span text);

/* Such a step never leads to a second value. */
static inline bool cron_step_is_too_large(const CronItem *item) {
    return item->step > CRON_FIELD_RULES[item->field].size;
}

/* The bits of Cron.weekdays for a weekday in one week of the month, or with -1 in all. */
uint64_t cron_weekday_bits(int week, int weekday);
