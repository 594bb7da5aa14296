/* A calendar schedule with its zone and its text, shared by the timers that follow it. */
#pragma once

#include "calendar/cron.h"

typedef struct CronSchedule {
    size_t references;
    Cron cron;
    const Zone *zone;
    size_t length;
    char text[];
} CronSchedule;

/* With one reference, or NULL. */
CronSchedule *cron_schedule_new(const Cron *cron, Span text, const Zone *zone);

/* NULL is ignored. */
void cron_schedule_release(CronSchedule *schedule);

static inline Span cron_schedule_text(const CronSchedule *schedule) {
    return (Span){schedule->text, schedule->length};
}
