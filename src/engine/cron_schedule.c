#include "engine/cron_schedule.h"

#include <stdlib.h>

CronSchedule *cron_schedule_new(const Cron *cron, Span text, const Zone *zone) {
    CronSchedule *schedule = malloc(sizeof *schedule + text.length);
    if (!schedule)
        return NULL;
    *schedule = (CronSchedule){.references = 1, .cron = *cron, .zone = zone, .length = text.length};
    memcpy(schedule->text, text.bytes, text.length);
    return schedule;
}

void cron_schedule_release(CronSchedule *schedule) {
    if (schedule && --schedule->references == 0)
        free(schedule);
}
