#include "calendar/written.h"

#include "calendar/text.h"

static bool check_range(const char *part, int value, int low, int high, Problem *problem) {
    return (value >= low && value <= high) ||
           problem_set(problem, "the %s must be from %d to %d, not %d", part, low, high, value);
}

static bool check_date(const Written *written, Problem *problem) {
    const Civil *date = &written->civil;
    bool has_year = written_has(written, WRITTEN_YEAR);
    if (written_has(written, WRITTEN_SLASHES) && date->day <= 12 && date->day != date->month)
        return problem_set(problem,
                           "%02d/%02d is ambiguous, as the month or the day may come first; write "
                           "the date like \"2030-06-01\"",
                           date->month, date->day);
    if (!check_range("month", date->month, 1, 12, problem))
        return false;
    if (date->day >= 1 &&
        date->day <= civil_month_length(has_year ? date->year : LEAP_YEAR, date->month))
        return true;
    const char *month = civil_month_name(date->month);
    return has_year ? problem_set(problem, "%s %d has no day %d", month, date->year, date->day)
                    : problem_set(problem, "%s has no day %d", month, date->day);
}

static bool check_time(Written *written, Problem *problem) {
    Civil *time = &written->civil;
    if (written_has(written, WRITTEN_HALF_DAY)) {
        if (!check_range("hour before am or pm", time->hour, 1, 12, problem))
            return false;
        time->hour = time->hour % 12 + 12 * written->is_afternoon;
    }
    return check_range("hour", time->hour, 0, 23, problem) &&
           check_range("minute", time->minute, 0, 59, problem) &&
           (time->second == 60 || check_range("second", time->second, 0, 59, problem));
}

static Micros offset_of(const Written *written) {
    Micros size = written->offset_hours * HOUR + written->offset_minutes * MINUTE;
    return written->is_west ? -size : size;
}

static bool check_offset(const Written *written, Problem *problem) {
    if (written_has(written, WRITTEN_UTC) && offset_of(written) != 0)
        return problem_set(problem, "the time has both UTC and another offset");
    return check_range("offset's hour", written->offset_hours, 0, 23, problem) &&
           check_range("offset's minute", written->offset_minutes, 0, 59, problem);
}

bool written_check(Written *written, const Zone **zone, Problem *problem) {
    if ((written_has(written, WRITTEN_DATE) && !check_date(written, problem)) ||
        !check_time(written, problem) || !check_offset(written, problem))
        return false;
    if (written_has(written, WRITTEN_ZONE))
        *zone = zones_find(zone_database(*zone), written->zone, problem);
    return *zone != NULL;
}

Micros written_to_local(const Written *written, const Zone *zone, Micros utc) {
    return written_has(written, WRITTEN_ANY_OFFSET) ? utc + offset_of(written)
                                                    : zone_to_local(zone, utc);
}

/* In an overlap, an abbreviation can choose the second pass. */
Micros written_to_utc(const Written *written, const Zone *zone, Micros local) {
    if (written_has(written, WRITTEN_ANY_OFFSET))
        return local - offset_of(written);
    Micros utc = zone_to_utc(zone, local);
    if (!written_has(written, WRITTEN_ABBREVIATION))
        return utc;
    ZonePeriod first = zone_period_at(zone, utc);
    if (first.end == NEVER || zone_abbreviates(zone, first.offset, written->abbreviation))
        return utc;
    Micros second_pass = local - zone_offset_at(zone, first.end);
    return second_pass >= first.end ? second_pass : utc;
}

bool written_check_weekday(const Written *written, int64_t day, Problem *problem) {
    if (!written_has(written, WRITTEN_WEEKDAY) || civil_weekday(day) == written->weekday)
        return true;
    Civil date = civil_from_local(day * DAY);
    return problem_set(
        problem, "%d %s %d is a %s, not a %s", date.day, civil_month_name(date.month), date.year,
        civil_weekday_name(civil_weekday(day)), civil_weekday_name(written->weekday));
}

bool written_check_result(const Written *written, const Zone *zone, Micros utc, Problem *problem) {
    /* A leap second ends a day of UTC. Unix time has none, so it is read as the second after. */
    if (written->civil.second == 60 && (utc - written->civil.microsecond) % DAY != 0)
        return check_range("second", 60, 0, 59, problem);
    /* Before 1972 zones had seconds in their offsets, which are not written. */
    if (written_has(written, WRITTEN_OFFSET))
        return !written_has(written, WRITTEN_ZONE) ||
               zone_offset_at(zone, utc) / MINUTE == offset_of(written) / MINUTE ||
               problem_set(problem, "%s has another offset at that time; give only one of the two",
                           zone_name(zone));
    return !written_has(written, WRITTEN_ABBREVIATION) ||
           zone_abbreviates(zone, zone_offset_at(zone, utc), written->abbreviation) ||
           problem_set(problem,
                       "\"%s\" is not an offset, nor the abbreviation that %s has at that time; "
                       "write \"Z\", an offset like \"+02:00\", or a zone like \"Europe/Berlin\"",
                       text_excerpt(written->abbreviation).text,
                       *zone_name(zone) ? zone_name(zone) : "the local zone");
}
