/* The search for occurrences: first among local times, by bit sets, then across a zone's periods.
 */
#include "calendar/cron.h"

#include "calendar/instant.h"

#define NO_BIT 64
#define LAST_YEAR 2200 /* East of Greenwich, it begins before INSTANT_LIMIT. */

static Micros earlier(Micros a, Micros b) {
    return a < b ? a : b;
}

static Micros later(Micros a, Micros b) {
    return a > b ? a : b;
}

static Micros second_after(Micros time) {
    return (floor_divide(time, SECOND) + 1) * SECOND;
}

static bool has_bit(uint64_t set, int bit) {
    return set >> bit & 1;
}

static int first_bit_from(uint64_t set, int bit) {
    return set >> bit ? bit + __builtin_ctzll(set >> bit) : NO_BIT;
}

static int count_bits_below(uint64_t set, int bit) {
    return __builtin_popcountll(set & ((UINT64_C(1) << bit) - 1));
}

/* The matching days among the seven from `first_day`, which falls on `weekday`. */
static uint64_t days_of_week(const Cron *cron, int week, int first_day, int weekday) {
    uint64_t weekdays = cron->weekdays >> 7 * week & 0x7f;
    return ((weekdays | weekdays << 7) >> weekday & 0x7f) << first_day;
}

static uint64_t dates_of(CronDays days, int length) {
    uint64_t dates = days.by_date;
    for (uint32_t left = days.before_last & ((1U << length) - 1); left; left &= left - 1)
        dates |= UINT64_C(1) << (length - __builtin_ctz(left));
    return dates & ((UINT64_C(2) << length) - 2);
}

/* A Saturday moves back and a Sunday on, unless that would leave the month. */
static int nearest_workday(int date, int length, int first_weekday) {
    int weekday = (first_weekday + date - 1) % 7;
    if (weekday == SATURDAY)
        return date > 1 ? date - 1 : date + 2;
    if (weekday == SUNDAY)
        return date < length ? date + 1 : date - 2;
    return date;
}

static uint64_t workdays_of(CronDays days, int length, int first_weekday) {
    uint64_t dates = 0;
    for (uint64_t left = dates_of(days, length); left; left &= left - 1)
        dates |= UINT64_C(1) << nearest_workday(__builtin_ctzll(left), length, first_weekday);
    return dates;
}

/* The set of days that match in a month of `length` days whose 1st is on `first_weekday`. */
static uint32_t days_of_month(const Cron *cron, int length, int first_weekday) {
    uint64_t by_date = dates_of(cron->days, length);
    if (cron->workdays.by_date | cron->workdays.before_last)
        by_date |= workdays_of(cron->workdays, length, first_weekday);
    if (!cron->either_day && cron->weekdays == CRON_ALL_WEEKDAYS)
        return (uint32_t)by_date;
    uint64_t by_weekday =
        days_of_week(cron, CRON_LAST_WEEK, length - 6, (first_weekday + length) % 7);
    for (int week = 0; week < CRON_LAST_WEEK; week++)
        by_weekday |= days_of_week(cron, week, 1 + 7 * week, first_weekday);
    uint64_t existing = (UINT64_C(2) << length) - 2;
    return (uint32_t)(existing & (cron->either_day ? by_date | by_weekday : by_date & by_weekday));
}

/* Every month starts on each weekday in some year, and February does so in both its lengths. */
static bool matches_in_month(const Cron *cron, int month) {
    for (int weekday = 0; weekday < 7; weekday++)
        if (days_of_month(cron, civil_month_length(LEAP_YEAR, month), weekday) ||
            days_of_month(cron, civil_month_length(LEAP_YEAR + 1, month), weekday))
            return true;
    return false;
}

static bool matches_year(const Cron *cron, int year) {
    return cron->year_step == 0 || (year >= cron->first_year && year <= cron->last_year &&
                                    (year - cron->first_year) % cron->year_step == 0);
}

/* Most schedules do, and need no date worked out. */
static bool matches_every_day(const Cron *cron) {
    return cron->days.by_date == CRON_ALL_DATES && cron->weekdays == CRON_ALL_WEEKDAYS &&
           cron->months == CRON_ALL_MONTHS && cron->year_step == 0;
}

/* The first matching day that is not before `midnight`, as its own midnight, or NEVER. */
static Micros first_day_from(const Cron *cron, Micros midnight) {
    if (matches_every_day(cron) && midnight < INSTANT_LIMIT)
        return midnight;
    Civil date = civil_from_local(midnight);
    for (; date.year <= LAST_YEAR; date.year++, date.month = 1) {
        for (; date.month <= 12; date.month++, date.day = 1) {
            if (!has_bit(cron->months, date.month) || !matches_year(cron, date.year))
                continue;
            int64_t first = civil_day_number(date.year, date.month, 1);
            int length = civil_month_length(date.year, date.month);
            int day = first_bit_from(days_of_month(cron, length, civil_weekday(first)), date.day);
            if (day != NO_BIT)
                return (first + day - 1) * DAY;
        }
    }
    return NEVER;
}

bool cron_matches_a_date(const Cron *cron) {
    if (cron->year_step)
        return first_day_from(cron, civil_day_number(cron->first_year, 1, 1) * DAY) != NEVER;
    for (int month = 1; month <= 12; month++)
        if (has_bit(cron->months, month) && matches_in_month(cron, month))
            return true;
    return false;
}

static bool days_equal(CronDays a, CronDays b) {
    return a.by_date == b.by_date && a.before_last == b.before_last;
}

bool cron_equal(const Cron *a, const Cron *b) {
    return a->seconds == b->seconds && a->minutes == b->minutes && a->hours == b->hours &&
           days_equal(a->days, b->days) && days_equal(a->workdays, b->workdays) &&
           a->months == b->months && a->weekdays == b->weekdays && a->first_year == b->first_year &&
           a->last_year == b->last_year && a->year_step == b->year_step &&
           a->either_day == b->either_day && a->follows_real_time == b->follows_real_time;
}

static Civil clock_face(Micros time_of_day) {
    int seconds = (int)(time_of_day / SECOND);
    return (Civil){.hour = seconds / 3600, .minute = seconds / 60 % 60, .second = seconds % 60};
}

/* The first matching time of day that is not before the whole second `from`, or NEVER. */
static Micros first_time_from(const Cron *cron, Micros from) {
    Civil face = clock_face(from);
    Micros first_second = first_bit_from(cron->seconds, 0) * SECOND;
    if (has_bit(cron->hours, face.hour)) {
        int second = first_bit_from(cron->seconds, face.second);
        if (has_bit(cron->minutes, face.minute) && second != NO_BIT)
            return face.hour * HOUR + face.minute * MINUTE + second * SECOND;
        int minute = first_bit_from(cron->minutes, face.minute + 1);
        if (minute != NO_BIT)
            return face.hour * HOUR + minute * MINUTE + first_second;
    }
    int hour = first_bit_from(cron->hours, face.hour + 1);
    return hour == NO_BIT ? NEVER
                          : hour * HOUR + first_bit_from(cron->minutes, 0) * MINUTE + first_second;
}

/* How many matching times a matching day has had, up to and including `time_of_day`. */
static int count_times_until(const Cron *cron, Micros time_of_day) {
    Civil face = clock_face(time_of_day);
    bool in_hour = has_bit(cron->hours, face.hour);
    bool in_minute = in_hour && has_bit(cron->minutes, face.minute);
    int minutes = count_bits_below(cron->hours, face.hour) * __builtin_popcountll(cron->minutes) +
                  (in_hour ? count_bits_below(cron->minutes, face.minute) : 0);
    return minutes * __builtin_popcountll(cron->seconds) +
           (in_minute ? count_bits_below(cron->seconds, face.second + 1) : 0);
}

/* The first matching local time that is not before the whole second `from`, or NEVER. */
static Micros first_local_from(const Cron *cron, Micros from) {
    Micros today = civil_midnight(from);
    Micros time = first_time_from(cron, from - today);
    Micros day = first_day_from(cron, time == NEVER ? today + DAY : today);
    if (day == NEVER)
        return NEVER;
    return day + (day == today ? time : first_time_from(cron, 0));
}

/* Tries each period in turn. A match that is found once serves all periods that lead up to it. */
static Micros next_in_real_time(const Cron *cron, const Zone *zone, Micros after) {
    Micros searched_from = NEVER;
    Micros match = NEVER;
    for (Micros from = second_after(after); from < INSTANT_LIMIT;) {
        ZonePeriod period = zone_period_at(zone, from);
        Micros local = from + period.offset;
        if (local < searched_from || local > match) {
            searched_from = local;
            match = first_local_from(cron, local);
        }
        if (match != NEVER && match - period.offset < period.end)
            return match - period.offset;
        from = period.end;
    }
    return NEVER;
}

/* The latest local time that the clock has shown: in a second pass, the end of the first. */
static Micros furthest_local(const Zone *zone, Micros utc) {
    ZonePeriod period = zone_period_at(zone, utc);
    Micros furthest = utc + period.offset;
    while (period.start > utc - 2 * ZONE_OFFSET_LIMIT) {
        period = zone_period_at(zone, period.start - 1);
        furthest = later(furthest, period.end - 1 + period.offset);
    }
    return furthest;
}

static Micros next_once_only(const Cron *cron, const Zone *zone, Micros after) {
    Micros match = first_local_from(cron, second_after(furthest_local(zone, after)));
    return match == NEVER ? NEVER : zone_to_utc(zone, match);
}

Micros cron_next(const Cron *cron, const Zone *zone, Micros after) {
    if (after >= INSTANT_LIMIT)
        return NEVER;
    after = later(after, INSTANT_FIRST - 1);
    Micros next = cron->follows_real_time ? next_in_real_time(cron, zone, after)
                                          : next_once_only(cron, zone, after);
    return next < INSTANT_LIMIT ? next : NEVER;
}

bool cron_was_moved(const Cron *cron, const Zone *zone, Micros time) {
    ZonePeriod period = zone_period_at(zone, time);
    if (cron->follows_real_time || period.start != time || period.offset <= period.previous_offset)
        return false;
    Micros local = time + period.offset;
    return first_local_from(cron, time + period.previous_offset) < local &&
           first_local_from(cron, local) != local;
}

/*
 * Counts the occurrences from the one at `first` to `limit`, at least as far as the cap. It takes
 * a stretch at a time: the rest of a local day, as far as it has one offset.
 */
static unsigned count_occurrences(const Cron *cron, const Zone *zone, Micros first, Micros limit) {
    unsigned count = 0;
    for (Micros start = first; start <= limit && count < CRON_MISSED_LIMIT;) {
        ZonePeriod period = zone_period_at(zone, start);
        Micros midnight = civil_midnight(start + period.offset) - period.offset;
        Micros end = earlier(limit, earlier(period.end, midnight + DAY) - 1);
        if (start == period.start)
            end = start; /* It may have been moved here, onto a day that doesn't match. */
        count +=
            1 + count_times_until(cron, end - midnight) - count_times_until(cron, start - midnight);
        start = cron_next(cron, zone, end);
    }
    return count;
}

/* Bisects. `known` is always an occurrence, and the answer never lies beyond `limit`. */
static Micros last_occurrence(const Cron *cron, const Zone *zone, Micros known, Micros limit) {
    while (limit - known >= SECOND) {
        Micros middle = known + (limit - known) / 2;
        Micros next = cron_next(cron, zone, middle);
        if (next <= limit)
            known = next;
        else
            limit = middle;
    }
    return known;
}

Micros cron_latest(const Cron *cron, const Zone *zone, Micros first, Micros limit,
                   unsigned *missed) {
    limit = earlier(limit, INSTANT_LIMIT);
    Micros second = cron_next(cron, zone, first);
    unsigned count = count_occurrences(cron, zone, second, limit);
    *missed = count < CRON_MISSED_LIMIT ? count : CRON_MISSED_LIMIT;
    if (count <= 1)
        return count ? second : first;
    return last_occurrence(cron, zone, second, limit);
}
