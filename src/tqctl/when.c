#include "tqctl/when.h"

#include <ctype.h>
#include <strings.h>

#include "calendar/duration.h"
#include "calendar/instant.h"

typedef struct Day {
    int ahead;  /* days from today */
    int stride; /* days to go on by while the time is past; 0 if the day is fixed */
} Day;

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n,");
}

static bool take_prefix(const char **text, const char *word, size_t length) {
    if (strncasecmp(*text, word, length) != 0 || isalpha((unsigned char)(*text)[length]))
        return false;
    *text = skip_spaces(*text + length);
    return true;
}

static bool take_word(const char **text, const char *word) {
    return take_prefix(text, word, strlen(word));
}

static bool take_day(const char **text, Micros today, Day *day) {
    static const char *const near_days[] = {"yesterday", "today", "tomorrow"};
    for (int i = 0; i < 3; i++) {
        if (take_word(text, near_days[i])) {
            *day = (Day){.ahead = i - 1};
            return true;
        }
    }
    for (int weekday = 0; weekday < 7; weekday++) {
        const char *name = civil_weekday_name(weekday);
        if (take_word(text, name) || take_prefix(text, name, 3)) {
            *day = (Day){(weekday - civil_weekday(today / DAY) + 7) % 7, .stride = 7};
            return true;
        }
    }
    return false;
}

/* Reads from `least` to two digits; -1 if there are fewer. */
static int take_digits(const char **text, int least) {
    int value = 0, count = 0;
    for (; count < 2 && isdigit((unsigned char)**text); count++)
        value = value * 10 + *(*text)++ - '0';
    return count >= least ? value : -1;
}

static int take_sixtieths(const char **text) {
    if (**text != ':')
        return 0;
    ++*text;
    int value = take_digits(text, 2);
    return value < 60 ? value : -1;
}

/* A bare number is no time of day: the protocol reads it as Unix seconds. */
static bool take_time_of_day(const char **text, Micros *time) {
    bool noon = take_word(text, "noon");
    if (noon || take_word(text, "midnight")) {
        *time = noon ? 12 * HOUR : 0;
        return true;
    }
    const char *rest = *text;
    int hour = take_digits(&rest, 1);
    bool has_minutes = *rest == ':';
    int minute = take_sixtieths(&rest);
    int second = take_sixtieths(&rest);
    rest = skip_spaces(rest);
    bool afternoon = take_word(&rest, "pm");
    if (afternoon || take_word(&rest, "am"))
        hour = hour >= 1 && hour <= 12 ? hour % 12 + 12 * afternoon : -1;
    else if (!has_minutes)
        return false;
    if (hour < 0 || hour > 23 || minute < 0 || second < 0)
        return false;
    *time = hour * HOUR + minute * MINUTE + second * SECOND;
    *text = rest;
    return true;
}

static bool parse_day_and_time(const char *text, const Zone *zone, Micros now, Micros *out) {
    Micros today = civil_midnight(zone_to_local(zone, now));
    Micros time = 0;
    Day day = {.stride = 1};
    bool has_day = take_day(&text, today, &day);
    take_word(&text, "at");
    bool has_time = take_time_of_day(&text, &time);
    if (!has_day)
        has_day = take_day(&text, today, &day);
    if (*text || !(has_day || has_time))
        return false;

    Micros local = today + day.ahead * DAY + time;
    while (day.stride && zone_to_utc(zone, local) <= now)
        local += day.stride * DAY;
    *out = zone_to_utc(zone, local);
    return true;
}

static bool looks_like_date_or_number(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits >= 4 || (*text && !text[strspn(text, "-.0123456789")]);
}

bool when_parse(const char *text, const Zone *zone, Micros now, Micros *out, Problem *problem) {
    const char *rest = skip_spaces(text);
    if (*rest == '+' || take_word(&rest, "in")) {
        if (!duration_parse(span_of(rest), out, problem))
            return false;
        *out += now;
        return true;
    }
    if (*rest == '@' || looks_like_date_or_number(rest))
        return instant_parse(span_of(rest + (*rest == '@')), zone, out, problem);
    if (parse_day_and_time(rest, zone, now, out))
        return true;
    *out = now;
    if (take_word(&rest, "now") && !*rest)
        return true;
    return problem_set(problem,
                       "cannot read \"%.100s\" as a time; write it like 14:30, \"tomorrow 9:00\", "
                       "\"2027-03-28 14:30\" or +15min",
                       text);
}
