/*
 * Every zone on the machine against glibc, and random schedules against a plain model.
 *
 * The model watches glibc's wall clock minute by minute around a change of offset, and shares no
 * code with the calendar. TEST_SEED chooses other changes and schedules.
 */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "calendar/common.h"
#include "calendar/cron.h"

enum {
    WINDOW = 3 * 24 * 60, /* minutes, with the change in their middle */
    CHANGES_PER_ZONE = 3,
    SCHEDULES_PER_CHANGE = 6,
    MAX_CHANGES = 1024,
};

typedef enum Field {
    MINUTES,
    HOURS,
    DAYS,
    MONTHS,
    WEEKDAYS,
    FIELDS
} Field;

typedef struct Schedule {
    char text[256];
    bool starred[FIELDS];
    bool has[FIELDS][60];
    bool last_day;
    bool last_weekday[7];
    bool nth_weekday[7][5];
} Schedule;

/* A local minute and what the model needs to know of its date. */
typedef struct Face {
    struct tm fields;
    bool is_last_day;
    bool is_last_week;
} Face;

/* What the clock shows in each real minute, as an index into `faces`: all local minutes nearby. */
typedef struct Window {
    const char *name;
    const Zone *zone;
    time_t start;
    time_t first_local;
    int shown[WINDOW];
    Face faces[2 * WINDOW];
} Window;

static unsigned seed;
static int windows_checked;

static int random_between(int low, int high) {
    return low + (int)(random() % (high - low + 1));
}

static long glibc_offset(time_t time) {
    struct tm fields;
    return localtime_r(&time, &fields)->tm_gmtoff;
}

/* Half of all values lie close to `near`, so that schedules do touch the change. */
static int random_value(int low, int high, int near) {
    int value = random() % 2 ? near + random_between(-1, 1) : random_between(low, high);
    return value < low ? low : value > high ? high : value;
}

static void write_item(FILE *text, Schedule *schedule, Field field, int near, bool starred) {
    static const int LOW[] = {0, 0, 1, 1, 0}, HIGH[] = {59, 23, 31, 12, 7};
    int first = random_value(LOW[field], HIGH[field], near), last = first, step = 1;
    int form = starred ? -1 : random_between(0, 5);
    if (starred) {
        first = LOW[field];
        last = HIGH[field];
        step = random() % 3 ? 1 : random_between(2, HIGH[field] / 2);
        fprintf(text, step == 1 ? "*" : "*/%d", step);
    } else if (form == 0 && field == DAYS) {
        fputs("L", text);
        schedule->last_day = true;
        return;
    } else if (form == 0 && field == WEEKDAYS) {
        fprintf(text, "%dL", first);
        schedule->last_weekday[first % 7] = true;
        return;
    } else if (form == 1 && field == WEEKDAYS) {
        int nth = random_between(1, 5);
        fprintf(text, "%d#%d", first, nth);
        schedule->nth_weekday[first % 7][nth - 1] = true;
        return;
    } else if (form == 2) {
        last = random_between(first, HIGH[field]);
        step = random_between(1, 3);
        fprintf(text, "%d-%d/%d", first, last, step);
    } else {
        fprintf(text, "%d", first);
    }
    for (int value = first; value <= last; value += step)
        schedule->has[field][field == WEEKDAYS ? value % 7 : value] = true;
}

static Schedule random_schedule(const struct tm *near) {
    int values[] = {near->tm_min, near->tm_hour, near->tm_mday, near->tm_mon + 1, near->tm_wday};
    Schedule schedule = {0};
    FILE *text = fmemopen(schedule.text, sizeof schedule.text, "w");
    for (Field field = 0; field < FIELDS; field++) {
        schedule.starred[field] = random() % 4 < (field < DAYS ? 1 : 3);
        for (int item = 0, items = random_between(1, 2); item < items; item++) {
            fputs(item ? "," : " ", text);
            write_item(text, &schedule, field, values[field], !item && schedule.starred[field]);
        }
    }
    fclose(text);
    return schedule;
}

static bool matches(const Schedule *schedule, const Face *face) {
    const struct tm *at = &face->fields;
    if (!schedule->has[MINUTES][at->tm_min] || !schedule->has[HOURS][at->tm_hour] ||
        !schedule->has[MONTHS][at->tm_mon + 1])
        return false;
    bool day = schedule->has[DAYS][at->tm_mday] || (schedule->last_day && face->is_last_day);
    bool weekday = schedule->has[WEEKDAYS][at->tm_wday] ||
                   schedule->nth_weekday[at->tm_wday][(at->tm_mday - 1) / 7] ||
                   (schedule->last_weekday[at->tm_wday] && face->is_last_week);
    return schedule->starred[DAYS] || schedule->starred[WEEKDAYS] ? day && weekday : day || weekday;
}

static Face face_of(time_t local) {
    Face face;
    struct tm later;
    gmtime_r(&local, &face.fields);
    face.is_last_day = gmtime_r(&(time_t){local + 86400}, &later)->tm_mday == 1;
    face.is_last_week =
        gmtime_r(&(time_t){local + 7 * 86400}, &later)->tm_mon != face.fields.tm_mon;
    return face;
}

static Micros real_time(const Window *window, int minute) {
    return window->start * SECOND + minute * MINUTE;
}

/* Also checks that each local time converts to the minute in which the clock first reached it. */
static void watch_clock(Window *window, time_t change) {
    window->start = change / 60 * 60 - WINDOW / 2 * 60;
    window->first_local = window->start + glibc_offset(window->start);
    for (int minute = 0, reached = -1; minute < WINDOW; minute++) {
        time_t now = window->start + minute * 60;
        window->shown[minute] = (int)((now + glibc_offset(now) - window->first_local) / 60);
        while (reached < window->shown[minute]) {
            time_t local = window->first_local + ++reached * 60;
            window->faces[reached] = face_of(local);
            REQUIRE(zone_to_utc(window->zone, local * SECOND) == now * SECOND,
                    "%s: wrong conversion at %s", window->name,
                    text_of(now * SECOND, window->zone));
        }
    }
}

#define REQUIRE_AT(condition, time)                                                                \
    REQUIRE(condition, "TEST_SEED=%u: \"%s\" in %s at %s: not so that %s", seed, schedule->text,   \
            window->name, text_of(time, window->zone), #condition)

static void check_schedule(const Window *window, const Schedule *schedule, const Cron *cron) {
    const Zone *zone = window->zone;
    bool in_real_time = schedule->starred[MINUTES] || schedule->starred[HOURS];
    Micros start = real_time(window, 0), previous = start, end = real_time(window, WINDOW - 1);
    unsigned count = 0, missed;
    for (int minute = 1, reached = 0; minute < WINDOW; minute++) {
        bool is_shown = matches(schedule, &window->faces[window->shown[minute]]);
        bool is_reached = false;
        while (reached < window->shown[minute])
            is_reached |= matches(schedule, &window->faces[++reached]);
        if (!(in_real_time ? is_shown : is_reached))
            continue;
        Micros now = real_time(window, minute);
        Micros between = now - 1 - random() * MILLISECOND % (now - previous);
        REQUIRE_AT(cron_next(cron, zone, previous) == now, previous);
        REQUIRE_AT(cron_next(cron, zone, between) == now, between);
        REQUIRE_AT(cron_was_moved(cron, zone, now) == !is_shown, now);
        if (count < 50 || count % 50 == 0) {
            REQUIRE_AT(cron_latest(cron, zone, start, between, &missed) == previous, between);
            REQUIRE_AT(missed == (count < CRON_MISSED_LIMIT ? count : CRON_MISSED_LIMIT), between);
        }
        previous = now;
        count++;
    }
    REQUIRE_AT(cron_next(cron, zone, previous) > end, previous);
}

static void check_change(const char *name, const Zone *zone, time_t change) {
    static Window window;
    window.name = name;
    window.zone = zone;
    watch_clock(&window, change);
    for (int i = 0; i < SCHEDULES_PER_CHANGE; i++) {
        Schedule schedule = random_schedule(&window.faces[window.shown[WINDOW / 2 - 1] + 1].fields);
        Cron cron;
        Problem problem;
        if (cron_parse(span_of(schedule.text), &cron, &problem))
            check_schedule(&window, &schedule, &cron);
        else
            REQUIRE(strstr(problem.text, "never fire"), "%s: %s", schedule.text, problem.text);
    }
    windows_checked++;
}

/* Compares both ends of each period, and a point in each of its seasons. */
static void check_period(const char *name, ZonePeriod period, Micros from) {
    Micros last = (period.end < INSTANT_LIMIT ? period.end : INSTANT_LIMIT) - SECOND;
    for (Micros time = from;; time = time + 100 * DAY < last ? time + 100 * DAY : last) {
        REQUIRE(glibc_offset(time / SECOND) * SECOND == period.offset, "%s: wrong offset at %lld",
                name, (long long)(time / SECOND));
        if (time == last)
            return;
    }
}

/* Tries the model at random changes, and at early ones that aren't by an hour. */
static void check_zone(const char *name, const Zone *zone, Micros from) {
    time_t changes[MAX_CHANGES];
    int count = 0;
    for (Micros time = from; time < INSTANT_LIMIT;) {
        ZonePeriod period = zone_period_at(zone, time);
        check_period(name, period, time);
        bool in_minutes = (period.offset % MINUTE | period.previous_offset % MINUTE) == 0;
        if (time > 0 && in_minutes && count < MAX_CHANGES) {
            changes[count++] = time / SECOND;
            if (llabs(period.offset - period.previous_offset) != HOUR && count < 20)
                check_change(name, zone, time / SECOND);
        }
        time = period.end;
    }
    for (int i = 0; i < CHANGES_PER_ZONE && count > i; i++)
        check_change(name, zone, changes[random() % (i == 0 && count > 100 ? 100 : count)]);
}

static void choose_seed(void) {
    const char *chosen = getenv("TEST_SEED");
    seed = chosen ? (unsigned)strtoul(chosen, NULL, 10) : 1;
    srandom(seed);
}

static int visit_file(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    const char *name = path + strlen(DATABASE "/");
    /* Only zones start with a capital. Links lead to zones that are visited anyway. */
    if (type != FTW_F || place->level == 0 || name[0] < 'A' || name[0] > 'Z')
        return 0;
    setenv("TZ", path, 1);
    tzset();
    check_zone(name, zone_named(name), time_of("1850-01-01"));
    return 0;
}

TEST(every_zone_agrees_with_glibc_and_the_model) {
    choose_seed();
    ck_assert_int_eq(nftw(DATABASE, visit_file, 8, FTW_PHYS), 0);
    ck_assert_int_gt(windows_checked, 500);
}

static const char *const RULES[] = {
    "CET-1CEST,M3.5.0,M10.5.0/3",
    "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
    "<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
    "EET-2EEST,M3.4.4/50,M10.4.4/50",
    "IST-1GMT0,M10.5.0,M3.5.0/1",
    "AAA3BBB1,J60/0,J300/23:30",
    "AAA-5BBB,59,280",
};

TEST_EACH(a_rule_in_tz_agrees_with_glibc_and_the_model, RULES) {
    choose_seed();
    setenv("TZ", RULES[_i], 1);
    tzset();
    check_zone(RULES[_i], zones_host(test_zones()), 0);
    ck_assert_int_gt(windows_checked, 0);
}
