/*
 * The Gregorian calendar, without zones or leap seconds.
 *
 * A "local time" is what a wall clock shows, counted in microseconds from 1970-01-01 00:00 on that
 * clock. All its days are equally long, so the same time tomorrow is `local + DAY`. A "day number"
 * counts days from the same origin. zone.h converts between local times and instants.
 */
#pragma once

#include "base/micros.h"
#include "base/span.h"

#define SUNDAY 0
#define SATURDAY 6

/* A year in which every month has its greatest length. */
#define LEAP_YEAR 2000

typedef struct Civil {
    int year;
    int month; /* 1 to 12 */
    int day;   /* 1 to 31 */
    int hour;
    int minute;
    int second;
    int microsecond;
} Civil;

Civil civil_from_local(Micros local);
Micros civil_to_local(Civil civil);

/* `day` may run past the end of the month. */
int64_t civil_day_number(int year, int month, int day);
int civil_month_length(int year, int month);

/* English names with a capital. Months count from 1, weekdays from 0 for Sunday. */
const char *civil_month_name(int month);
const char *civil_weekday_name(int weekday);

/* The number of a name or of three or more of its first letters, in any case; or else -1. */
int civil_month_named(Span word);
int civil_weekday_named(Span word);

/* Rounds down also before 1970. `unit` is positive. */
static inline int64_t floor_divide(int64_t value, int64_t unit) {
    return value / unit - (value % unit < 0);
}

static inline Micros civil_midnight(Micros local) {
    return floor_divide(local, DAY) * DAY;
}

/* 0 is Sunday. */
static inline int civil_weekday(int64_t day_number) {
    return (int)((day_number % 7 + 11) % 7);
}
