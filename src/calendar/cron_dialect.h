/*
 * Lines that mean different things to different schedulers.
 *
 *   dialect    fields                      weekdays    both day fields restricted
 *   cron       5                           0 is SUN    either must match
 *   Spring     6, seconds first            1 is MON    both must match
 *   Quartz     6 or 7, and a year last     1 is SUN    one must be "?"
 *   AWS        6, no seconds, a year last  1 is SUN    one must be "?"
 *
 * Each check refuses with a message that gives the line to write.
 */
#pragma once

#include "calendar/cron_line.h"

/* Needs no valid fields, as those of an AWS line are all one place off. */
bool cron_check_is_not_aws(const CronLine *line, Problem *problem);

/* These two take a valid line, and what was read from it. */
bool cron_check_weekday_numbers(const CronLine *line, const Cron *cron, Problem *problem);
bool cron_check_day_fields(const CronLine *line, const Cron *cron, Problem *problem);
