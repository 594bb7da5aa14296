/*
 * Calendar schedules in the notation of crontab(5).
 *
 * A schedule is a set of local times, and a zone turns those into instants, its occurrences. Where
 * the zone changes its offset, a schedule whose minute or hour field starts with `*` follows real
 * time: it fires whenever the clock shows one of its times. Any other fires when the clock first
 * reaches or passes one: at the end of a gap, and only in the first pass of an overlap.
 */
#pragma once

#include "calendar/zone.h"

#define CRON_MISSED_LIMIT 1000

/* Stands for "the last" in `days`, and for the week of that name in `weekdays`. */
#define CRON_LAST_DAY 0
#define CRON_LAST_WEEK 5

/* In each set, bit n stands for the value n. It holds no pointers and may be copied. */
typedef struct Cron {
    uint64_t seconds;
    uint64_t minutes;
    uint64_t weekdays; /* bit 7 * week + weekday, where week 0 is the 1st to the 7th */
    uint32_t hours;
    uint32_t days;
    uint16_t months;
    bool either_day; /* `days` and `weekdays` combine with OR, not AND */
    bool follows_real_time;
} Cron;

/* Refuses a schedule that matches no date. The problem's text does not name the request's field. */
bool cron_parse(Span text, Cron *cron, Problem *problem);

/* The set of days that match in a month of `length` days whose 1st is on `first_weekday`. */
uint32_t cron_days_of_month(const Cron *cron, int length, int first_weekday);

/* The first occurrence strictly after `after`, or NEVER if there is none before the year 2200. */
Micros cron_next(const Cron *cron, const Zone *zone, Micros after);

/* Whether the occurrence at `time` is there only because its own local time fell in a gap. */
bool cron_was_moved(const Cron *cron, const Zone *zone, Micros time);

/*
 * The latest occurrence in (first, limit], or `first` if there is none. `missed` is how many
 * precede the result, `first` included, up to CRON_MISSED_LIMIT.
 */
Micros cron_latest(const Cron *cron, const Zone *zone, Micros first, Micros limit,
                   unsigned *missed);
