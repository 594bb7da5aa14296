#include "tqctl/clock.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "calendar/civil.h"
#include "tqctl/report.h"

typedef struct Unit {
    Micros length;
    const char *name;
} Unit;

static const Unit units[] = {
    {DAY, "d"}, {HOUR, "h"}, {MINUTE, "min"}, {SECOND, "s"}, {MILLISECOND, "ms"}, {1, "us"},
};

static Micros read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

Micros clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}

Micros clock_elapsed(void) {
    return read_clock(CLOCK_BOOTTIME);
}

int clock_timeout_until(Micros deadline) {
    if (deadline == NEVER)
        return -1;
    Micros left = (deadline - clock_elapsed() + MILLISECOND - 1) / MILLISECOND;
    if (left < 0)
        return 0;
    return left < INT_MAX ? (int)left : INT_MAX;
}

static Zones *zones(void) {
    static Zones *all;
    if (!all)
        all = must(zones_new());
    return all;
}

const Zone *clock_zone(const char *name) {
    Problem problem;
    if (!name)
        return zones_host(zones());
    const Zone *zone = zones_find(zones(), span_of(name), &problem);
    if (!zone)
        fail(STATUS_USAGE, "--tz: %s", problem.text);
    return zone;
}

static bool is_always_utc(const Zone *zone) {
    ZonePeriod period = zone_period_at(zone, clock_wall());
    return !zone_is_missing(zone) && period.offset == 0 && period.end == NEVER;
}

const char *clock_zone_name(void) {
    static const char folder[] = "/zoneinfo/";
    const char *name = getenv("TZ");
    if (!name)
        return NULL;
    name += *name == ':';
    if (strcmp(name, "/etc/localtime") == 0)
        return NULL;
    const char *in_folder = strstr(name, folder);
    const Zone *zone =
        zones_find(zones(), span_of(in_folder ? in_folder + strlen(folder) : name), &(Problem){0});
    if (zone)
        return zone_name(zone);
    if (is_always_utc(clock_zone(NULL)))
        return "UTC";
    fail(STATUS_USAGE, "TZ=%s is not the name of a time zone; give one with --tz", name);
}

PRINTF_FORMAT(2) static void append(Phrase *phrase, const char *format, ...) {
    size_t used = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, arguments);
    va_end(arguments);
}

static void append_date_and_time(Phrase *phrase, Micros local) {
    Civil civil = civil_from_local(local);
    append(phrase, "%04d-%02d-%02d %02d:%02d:%02d", civil.year, civil.month, civil.day, civil.hour,
           civil.minute, civil.second);
}

static Phrase local_text(Micros local) {
    Phrase phrase = {""};
    memcpy(phrase.text, civil_weekday_name(civil_weekday(floor_divide(local, DAY))), 3);
    phrase.text[3] = ' ';
    append_date_and_time(&phrase, local);
    return phrase;
}

Phrase time_text(Micros time) {
    return local_text(zone_to_local(clock_zone(NULL), time));
}

Phrase zoned_time_text(Micros time, const Zone *zone) {
    Micros offset = zone_offset_at(zone, time);
    int minutes = (int)(imaxabs(offset) / MINUTE);
    Phrase phrase = local_text(time + offset);
    append(&phrase, " %c%02d:%02d", offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
    return phrase;
}

Phrase precise_time_text(Micros time) {
    Micros local = zone_to_local(clock_zone(NULL), time);
    Phrase phrase = {""};
    append_date_and_time(&phrase, local);
    append(&phrase, ".%03d", civil_from_local(local).microsecond / 1000);
    return phrase;
}

Phrase duration_text(Micros length) {
    Phrase phrase = {""};
    for (const Unit *unit = units; length > 0; length %= unit++->length)
        if (length >= unit->length)
            append(&phrase, "%s%" PRId64 "%s", *phrase.text ? " " : "", length / unit->length,
                   unit->name);
    return *phrase.text ? phrase : (Phrase){"0s"};
}

static Micros round_to(Micros length, Micros step) {
    return (length + step / 2) / step * step;
}

Phrase rough_duration_text(Micros length) {
    if (length < MILLISECOND)
        return duration_text(length);
    const Unit *unit = units;
    while (length < unit->length)
        unit++;
    if (unit->length > SECOND)
        return duration_text(round_to(length, unit[1].length));
    if (length >= 10 * unit->length)
        return duration_text(round_to(length, unit->length));
    Phrase phrase = {""};
    append(&phrase, "%.2g%s", (double)length / (double)unit->length, unit->name);
    return phrase;
}

Phrase relative_text(Micros time, Micros now) {
    Phrase phrase = {""};
    if (time > now)
        append(&phrase, "in %s", rough_duration_text(time - now).text);
    else
        append(&phrase, "%s ago", rough_duration_text(now - time).text);
    return phrase;
}
