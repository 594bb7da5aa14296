/*
 * A point in time as it was written: some of a date, a time of day, a weekday, an offset and a
 * zone. forms.h reads the text into this; the functions here check the parts and give them meaning.
 */
#pragma once

#include "calendar/civil.h"
#include "calendar/zone.h"

typedef enum WrittenPart {
    WRITTEN_DATE = 1 << 0, /* a month and a day */
    WRITTEN_YEAR = 1 << 1,
    WRITTEN_SLASHES = 1 << 2, /* month/day, which much of the world writes as day/month */
    WRITTEN_WEEKDAY = 1 << 3,
    WRITTEN_TIME = 1 << 4,
    WRITTEN_HALF_DAY = 1 << 5, /* "am" or "pm" */
    WRITTEN_OFFSET = 1 << 6,
    WRITTEN_UTC = 1 << 7, /* "Z" or "UTC" */
    WRITTEN_ZONE = 1 << 8,
    WRITTEN_ABBREVIATION = 1 << 9,
    WRITTEN_HOURS_OFFSET = 1 << 10, /* "+02" */
    /* The rest are at(1)'s, and only when.h reads them. */
    WRITTEN_NEAR_DAY = 1 << 11, /* "tomorrow" */
    WRITTEN_NOW = 1 << 12,
    WRITTEN_NEXT = 1 << 13, /* before a weekday */
    WRITTEN_NAMED_HOUR = 1 << 14,
    WRITTEN_FOUR_DIGITS = 1 << 15, /* "1430" */
    WRITTEN_SHIFT = 1 << 16,       /* "+ 3 days" */
    WRITTEN_RELATIVE_PARTS = (WRITTEN_SHIFT << 1) - WRITTEN_NEAR_DAY,
    WRITTEN_ANY_DAY = WRITTEN_DATE | WRITTEN_WEEKDAY | WRITTEN_NEAR_DAY,
    WRITTEN_ANY_OFFSET = WRITTEN_OFFSET | WRITTEN_UTC,
} WrittenPart;

/* What was not written is 0. */
typedef struct Written {
    unsigned parts;
    Civil civil;
    int weekday;
    int is_afternoon;
    int is_west;
    int offset_hours;
    int offset_minutes;
    int days_ahead; /* of a near day */
    int is_shifted_back;
    int shift_count; /* of calendar units, each of so many days or months */
    int unit_days;
    int unit_months;
    Micros shift; /* of elapsed time */
    Span zone;
    Span abbreviation;
} Written;

static inline bool written_has(const Written *written, unsigned parts) {
    return written->parts & parts;
}

/* Checks each number's range, brings the hour to the 24-hour clock, and finds a named zone. */
bool written_check(Written *written, const Zone **zone, Problem *problem);

/* Convert by the offset that was written, or else by `zone`. */
Micros written_to_local(const Written *written, const Zone *zone, Micros utc);
Micros written_to_utc(const Written *written, const Zone *zone, Micros local);

/* Refuses `day`, a day number, unless it falls on the weekday that was written with its date. */
bool written_check_weekday(const Written *written, int64_t day, Problem *problem);

/* Refuses the result unless the offset, zone and abbreviation that were written agree at it. */
bool written_check_result(const Written *written, const Zone *zone, Micros utc, Problem *problem);
