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

/* Stands for the last week of a month in `weekdays`. */
#define CRON_LAST_WEEK 5

#define CRON_ALL_WEEKDAYS ((UINT64_C(1) << 7 * CRON_LAST_WEEK) - 1)
#define CRON_ALL_DATES 0xfffffffeU
#define CRON_ALL_MONTHS 0x1ffeU

/* Days of a month, counted from either end. */
typedef struct CronDays {
    uint32_t by_date;
    uint32_t before_last; /* bit 0 is the last day */
} CronDays;

/* In each set, bit n stands for the value n. It holds no pointers and may be copied. */
typedef struct Cron {
    uint64_t seconds;
    uint64_t minutes;
    uint64_t weekdays; /* bit 7 * week + weekday, where week 0 is the 1st to the 7th */
    CronDays days;
    CronDays workdays; /* each stands for the nearest Monday to Friday of its month */
    uint32_t hours;
    uint16_t months;
    uint16_t first_year;
    uint16_t last_year;
    uint16_t year_step; /* 0 if every year matches */
    bool either_day;    /* the days and `weekdays` combine with OR, not AND */
    bool follows_real_time;
    bool is_ambiguous; /* see cron_admit() */
} Cron;

/*
 * Reads a schedule, and refuses one that matches no date. A text keeps its meaning from release to
 * release, so this is all that a stored one needs. Here and below, the problem's text does not name
 * the request's field.
 */
bool cron_parse(Span text, Cron *cron, Problem *problem);

/*
 * The further check of a new schedule, which cron_parse() has read from `text`. It refuses one that
 * its author may mean otherwise, and says what to write.
 */
bool cron_admit(const Cron *cron, Span text, Problem *problem);

/*
 * If `text` starts with "CRON_TZ=name", changes `*zone` to that zone. Refuses an unknown name, and
 * with `is_chosen` one that differs from `*zone`.
 */
bool cron_zone(Span text, bool is_chosen, const Zone **zone, Problem *problem);

/* Whether the two have the same sets, however they were spelt. */
bool cron_equal(const Cron *a, const Cron *b);

/* Whether some month of some year has a matching day. */
bool cron_matches_a_date(const Cron *cron);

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
