#include "tqctl/output/times.h"

#include <inttypes.h>
#include <stdlib.h>

#include "calendar/civil.h"
#include "tqctl/output/report.h"

typedef struct Unit {
    Micros length;
    const char *name;
} Unit;

static const Unit units[] = {
    {DAY, "d"}, {HOUR, "h"}, {MINUTE, "min"}, {SECOND, "s"}, {MILLISECOND, "ms"}, {1, "us"},
};

static Zones *zones(void) {
    static Zones *all;
    if (!all)
        all = must(zones_new());
    return all;
}

const Zone *caller_zone(const char *name) {
    Problem problem;
    if (!name)
        return zones_host(zones());
    const Zone *zone = zones_find(zones(), span_of(name), &problem);
    if (!zone)
        fail(STATUS_USAGE, "--tz: %s", problem.text);
    return zone;
}

bool zone_exists(const char *name) {
    return zones_find(zones(), span_of(name), &(Problem){0});
}

static bool is_always_utc(const Zone *zone) {
    ZonePeriod period = zone_period_at(zone, clock_wall());
    return !zone_is_missing(zone) && period.offset == 0 && period.end == NEVER;
}

const char *caller_zone_name(void) {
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
    if (is_always_utc(caller_zone(NULL)))
        return "UTC";
    fail(STATUS_USAGE, "TZ=%s is not the name of a time zone; give one with --tz", name);
}

/* A list writes a million of these phrases, and printf() would take most of its time. The longest,
 * a duration with every unit, fills two thirds of a Phrase. */
static char *put_number(char *out, int64_t number, int least_digits) {
    int digits = 1;
    for (int64_t rest = number; rest >= 10; rest /= 10)
        digits++;
    digits = digits > least_digits ? digits : least_digits;
    for (int i = digits - 1; i >= 0; i--, number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + digits;
}

static char *put_part(char *out, char separator, int number, int digits) {
    *out = separator;
    return put_number(out + 1, number, digits);
}

static char *put_date_and_time(char *out, Micros local) {
    Civil civil = civil_from_local(local);
    out = put_number(out, civil.year > 0 ? civil.year : 0, 4);
    out = put_part(put_part(out, '-', civil.month, 2), '-', civil.day, 2);
    out = put_part(put_part(out, ' ', civil.hour, 2), ':', civil.minute, 2);
    return put_part(out, ':', civil.second, 2);
}

static char *put_weekday_and_time(char *out, Micros local) {
    out = mempcpy(out, civil_weekday_name(civil_weekday(floor_divide(local, DAY))), 3);
    return put_date_and_time(stpcpy(out, " "), local);
}

/* Whether the clocks show this time for the second time, so that without its offset it would be
 * read back as the first. */
static bool is_second_pass(Micros time, ZonePeriod period) {
    return period.previous_offset > period.offset &&
           time < period.start + (period.previous_offset - period.offset);
}

static char *put_offset(char *out, Micros offset) {
    int minutes = (int)(imaxabs(offset) / MINUTE);
    return put_part(put_part(stpcpy(out, " "), offset < 0 ? '-' : '+', minutes / 60, 2), ':',
                    minutes % 60, 2);
}

Phrase time_text(Micros time) {
    ZonePeriod period = zone_period_at(caller_zone(NULL), time);
    Phrase phrase = {""};
    char *end = put_weekday_and_time(phrase.text, time + period.offset);
    if (is_second_pass(time, period))
        put_offset(end, period.offset);
    return phrase;
}

Phrase zoned_time_text(Micros time, const Zone *zone) {
    Micros offset = zone_offset_at(zone, time);
    Phrase phrase = {""};
    put_offset(put_weekday_and_time(phrase.text, time + offset), offset);
    return phrase;
}

Phrase precise_time_text(Micros time) {
    ZonePeriod period = zone_period_at(caller_zone(NULL), time);
    Micros local = time + period.offset;
    Phrase phrase = {""};
    char *end = put_part(put_date_and_time(phrase.text, local), '.',
                         civil_from_local(local).microsecond / 1000, 3);
    if (is_second_pass(time, period))
        put_offset(end, period.offset);
    return phrase;
}

static char *put_duration(char *out, Micros length) {
    if (length <= 0)
        return stpcpy(out, "0s");
    for (const Unit *unit = units; length > 0 && unit < END_OF(units); unit++) {
        if (length < unit->length)
            continue;
        out = stpcpy(put_number(out, length / unit->length, 1), unit->name);
        length %= unit->length;
        out = stpcpy(out, length ? " " : "");
    }
    return out;
}

static Micros round_to(Micros length, Micros step) {
    return (length + step / 2) / step * step;
}

static char *put_rough_duration(char *out, Micros length) {
    if (length < MILLISECOND)
        return put_duration(out, length);
    const Unit *unit = units;
    while (length < unit->length)
        unit++;
    if (unit->length > SECOND)
        return put_duration(out, round_to(length, unit[1].length));
    int64_t tenths = (10 * length + unit->length / 2) / unit->length;
    if (tenths >= 100 || tenths % 10 == 0)
        return put_duration(out, round_to(length, unit->length));
    return stpcpy(put_part(put_number(out, tenths / 10, 1), '.', (int)(tenths % 10), 1),
                  unit->name);
}

Phrase duration_text(Micros length) {
    Phrase phrase = {""};
    put_duration(phrase.text, length);
    return phrase;
}

Phrase rough_duration_text(Micros length) {
    Phrase phrase = {""};
    put_rough_duration(phrase.text, length);
    return phrase;
}

Phrase relative_text(Micros time, Micros now) {
    Phrase phrase = {""};
    if (time > now)
        put_rough_duration(stpcpy(phrase.text, "in "), time - now);
    else
        stpcpy(put_rough_duration(phrase.text, now - time), " ago");
    return phrase;
}
