#include "calendar/civil.h"

#include "calendar/text.h"

#define SHORTEST_NAME 3
#define DAYS_IN_400_YEARS 146097
#define DAYS_FROM_YEAR_1_TO_1970 719162

static bool is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* Month 13 gives the length of the year. */
static int days_before_month(int year, int month) {
    static const short DAYS[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return DAYS[month - 1] + (month > 2 && is_leap(year));
}

static int64_t new_year_day(int year) {
    int64_t past = year - 1;
    int64_t leap_days = floor_divide(past, 4) - floor_divide(past, 100) + floor_divide(past, 400);
    return 365 * past + leap_days - DAYS_FROM_YEAR_1_TO_1970;
}

int64_t civil_day_number(int year, int month, int day) {
    return new_year_day(year) + days_before_month(year, month) + day - 1;
}

int civil_month_length(int year, int month) {
    return days_before_month(year, month + 1) - days_before_month(year, month);
}

/* The year and the month are estimated, never too high and at most one too low. */
static Civil date_of(int64_t day_number) {
    int year = 1970 + (int)floor_divide((day_number - 2) * 400, DAYS_IN_400_YEARS);
    year += day_number >= new_year_day(year + 1);
    int day_of_year = (int)(day_number - new_year_day(year));
    int month = day_of_year / 31 + 1;
    month += day_of_year >= days_before_month(year, month + 1);
    return (Civil){
        .year = year, .month = month, .day = day_of_year - days_before_month(year, month) + 1};
}

Civil civil_from_local(Micros local) {
    Civil civil = date_of(floor_divide(local, DAY));
    Micros time = (local % DAY + DAY) % DAY;
    civil.hour = (int)(time / HOUR);
    civil.minute = (int)(time % HOUR / MINUTE);
    civil.second = (int)(time % MINUTE / SECOND);
    civil.microsecond = (int)(time % SECOND);
    return civil;
}

Micros civil_to_local(Civil civil) {
    return civil_day_number(civil.year, civil.month, civil.day) * DAY + civil.hour * HOUR +
           civil.minute * MINUTE + civil.second * SECOND + civil.microsecond;
}

const char *civil_month_name(int month) {
    static const char *const NAMES[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
    return NAMES[month - 1];
}

const char *civil_weekday_name(int weekday) {
    static const char *const NAMES[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday"};
    return NAMES[weekday];
}

static int number_named(Span word, const char *(*name_of)(int), int first, int last) {
    for (int number = first; number <= last && word.length >= SHORTEST_NAME; number++)
        if (text_abbreviates(word, name_of(number)))
            return number;
    return -1;
}

int civil_month_named(Span word) {
    return number_named(word, civil_month_name, 1, 12);
}

int civil_weekday_named(Span word) {
    return number_named(word, civil_weekday_name, SUNDAY, SATURDAY);
}
