/*
 * Zones are kept in a hash table that ignores letter case, and read on first use. Only names from
 * the database or from stored timers enter it, so clients can't make it grow. A name that is not
 * spelt as its file is found by listing the database into the table, once.
 */
#include "calendar/zone.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "calendar/text.h"
#include "calendar/tz_rule.h"
#include "calendar/tzif.h"

#define BUCKETS 1024
#define NAME_LIMIT 255

typedef enum ZoneState {
    ZONE_LISTED,
    ZONE_READ,
    ZONE_MISSING
} ZoneState;

struct Zone {
    Offsets offsets;
    ZoneState state;
    Zone *next_in_bucket;
    Zone *next;
    Span name; /* ends in a NUL */
};

struct Zones {
    char *directory;
    bool is_listed;
    Zone host;
    Zone *first;
    Zone *buckets[BUCKETS];
};

static Zone **bucket_of(Zones *zones, Span name) {
    size_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + (uint8_t)to_lower(name.bytes[i]);
    return &zones->buckets[hash % BUCKETS];
}

static Zone *look_up(Zones *zones, Span name) {
    Zone *zone = *bucket_of(zones, name);
    while (zone && !span_equal(zone->name, name) && !text_equal(zone->name, name))
        zone = zone->next_in_bucket;
    return zone;
}

static Zone *add(Zones *zones, Span name) {
    Zone *zone = calloc(1, sizeof *zone + name.length + 1);
    if (!zone)
        return NULL;
    Zone **bucket = bucket_of(zones, name);
    zone->name = (Span){memcpy(zone + 1, name.bytes, name.length), name.length};
    zone->next_in_bucket = *bucket;
    zone->next = zones->first;
    return *bucket = zones->first = zone;
}

static bool is_name_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '+';
}

/* Without dots or empty parts, a name has one spelling and can't lead out of the database. */
static bool is_zone_name(Span name) {
    static const char *const NOT_ZONES[] = {"localtime", "posix", "posixrules", "right"};
    Span rest = name;
    Span part = text_take_while(&rest, is_name_character);
    for (size_t i = 0; i < sizeof NOT_ZONES / sizeof *NOT_ZONES; i++)
        if (text_equal(part, span_of(NOT_ZONES[i])))
            return false;
    while (part.length && text_take(&rest, '/'))
        part = text_take_while(&rest, is_name_character);
    return part.length && rest.length == 0 && name.length <= NAME_LIMIT;
}

static int read_file(const Zones *zones, Span name, Offsets *offsets) {
    char path[PATH_MAX];
    int length =
        snprintf(path, sizeof path, "%s/%.*s", zones->directory, (int)name.length, name.bytes);
    return length < PATH_MAX ? tzif_read(path, offsets) : ENAMETOOLONG;
}

/* Takes over the table just read, unless reading failed. Passes `error` on. */
static int adopt(Zone *zone, Offsets *fresh, int error) {
    offsets_clear(error ? fresh : &zone->offsets);
    if (!error)
        zone->offsets = *fresh;
    zone->state = error ? ZONE_MISSING : ZONE_READ;
    return error;
}

static int read_zone(const Zones *zones, Zone *zone) {
    Offsets fresh = {0};
    int error = is_zone_name(zone->name) ? read_file(zones, zone->name, &fresh) : ENOENT;
    return adopt(zone, &fresh, error);
}

/* TZ is empty for UTC, or names a file, or is a rule. A host without a zone is on UTC. */
static int read_host_offsets(const Zones *zones, Offsets *offsets) {
    const char *tz = getenv("TZ");
    if (!tz) {
        int error = tzif_read("/etc/localtime", offsets);
        return error == ENOENT ? 0 : error;
    }
    tz += *tz == ':';
    if (*tz == '\0')
        return 0;
    if (*tz == '/')
        return tzif_read(tz, offsets);
    if (read_file(zones, span_of(tz), offsets) == 0)
        return 0;
    offsets_clear(offsets);
    return tz_rule_append(span_of(tz), INT64_MIN, offsets);
}

static int read_host(Zones *zones) {
    Offsets fresh = {0};
    return adopt(&zones->host, &fresh, read_host_offsets(zones, &fresh));
}

/* A failure of the moment, which says nothing about the database. */
static bool is_shortage(int error) {
    return error == ENOMEM || error == EMFILE || error == ENFILE;
}

static int list_entry(Zones *zones, FTS *walk, FTSENT *entry) {
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return is_shortage(entry->fts_errno) ? entry->fts_errno : 0;
    if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_info == FTS_DP)
        return 0;
    const char *below = entry->fts_path + strlen(zones->directory);
    Span name = span_of(below + (*below == '/'));
    if (!is_zone_name(name))
        fts_set(walk, entry, FTS_SKIP);
    else if (entry->fts_info != FTS_D && !look_up(zones, name) && !add(zones, name))
        return ENOMEM;
    return 0;
}

static int list_database(Zones *zones) {
    char *roots[] = {zones->directory, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return errno;
    int error = 0;
    for (FTSENT *entry; !error && (entry = fts_read(walk));)
        error = list_entry(zones, walk, entry);
    fts_close(walk);
    zones->is_listed = !error;
    return error;
}

/* Enters a name that the table lacks, if the database has it in some letter case. */
static int discover(Zones *zones, Span name) {
    Offsets fresh = {0};
    int error = is_zone_name(name) ? read_file(zones, name, &fresh) : ENOENT;
    Zone *zone = error ? NULL : add(zones, name);
    if (zone)
        return adopt(zone, &fresh, 0);
    offsets_clear(&fresh);
    if (!error || is_shortage(error))
        return error ? error : ENOMEM;
    return zones->is_listed ? 0 : list_database(zones);
}

/* Returns 0 if `*zone` is ready for use. After an error it is missing, or NULL. */
static int find(Zones *zones, Span name, Zone **zone) {
    *zone = look_up(zones, name);
    if (!*zone) {
        int error = discover(zones, name);
        *zone = look_up(zones, name);
        if (!*zone)
            return error ? error : ENOENT;
    }
    return (*zone)->state == ZONE_READ ? 0 : read_zone(zones, *zone);
}

static Span city_of(Span name) {
    const char *slash = name.length ? memrchr(name.bytes, '/', name.length) : NULL;
    if (slash)
        text_take_bytes(&name, (size_t)(slash + 1 - name.bytes));
    return name;
}

/* The zone meant by "Berlin", "Asia/Berlin" or "America/New York", or NULL. */
static const Zone *zone_of_same_city(const Zones *zones, Span name) {
    Span city = city_of(name);
    char spelling[NAME_LIMIT + 1] = "/";
    if (city.length >= NAME_LIMIT)
        return NULL;
    for (size_t i = 0; i < city.length; i++)
        spelling[i + 1] = city.bytes[i] == ' ' ? '_' : city.bytes[i];
    Span ending = {spelling, city.length + 1};
    for (const Zone *zone = zones->first; zone; zone = zone->next) {
        if (zone->state == ZONE_MISSING || zone->name.length <= ending.length)
            continue;
        const char *tail = zone->name.bytes + zone->name.length - ending.length;
        /* The signs of Etc/GMT+2 and its kin are the reverse of what "GMT+2" means to people. */
        if (*tail == '/' && text_equal((Span){tail, ending.length}, ending) &&
            !span_starts_with(zone->name, SPAN("Etc/")))
            return zone;
    }
    return NULL;
}

static void explain(const Zones *zones, Span name, int error, Problem *problem) {
    Excerpt shown = text_excerpt(name);
    const Zone *meant = zone_of_same_city(zones, name);
    if (is_shortage(error) || error == EACCES || error == EIO)
        problem_set(problem, "cannot read the time zone \"%s\": %s", shown.text, strerror(error));
    else if (meant)
        problem_set(problem, "unknown time zone \"%s\"; did you mean \"%s\"?", shown.text,
                    meant->name.bytes);
    else
        problem_set(problem,
                    "unknown time zone \"%s\"; use a name from the system's zone database, such as "
                    "\"Europe/Berlin\" or \"UTC\" (timedatectl list-timezones shows them)",
                    shown.text);
}

const Zone *zones_find(Zones *zones, Span name, Problem *problem) {
    Zone *zone = look_up(zones, name);
    if (zone && zone->state == ZONE_READ)
        return zone;
    name = text_trim(name);
    int error = find(zones, name, &zone);
    if (error)
        explain(zones, name, error, problem);
    return error ? NULL : zone;
}

const Zone *zones_find_or_keep(Zones *zones, Span name) {
    if (name.length == 0)
        return &zones->host;
    Zone *zone = look_up(zones, name);
    if (zone && zone->state != ZONE_LISTED)
        return zone;
    if (find(zones, name, &zone) == ENOMEM)
        return NULL;
    if (!zone && (zone = add(zones, name)))
        zone->state = ZONE_MISSING;
    return zone;
}

const Zone *zones_host(Zones *zones) {
    return &zones->host;
}

Zones *zones_new(void) {
    const char *directory = getenv("TZDIR");
    Zones *zones = calloc(1, sizeof *zones);
    if (!zones)
        return NULL;
    zones->directory = strdup(directory && *directory ? directory : "/usr/share/zoneinfo");
    zones->host.name = SPAN("");
    if (!zones->directory || read_host(zones) == ENOMEM) {
        zones_free(zones);
        return NULL;
    }
    return zones;
}

void zones_free(Zones *zones) {
    if (!zones)
        return;
    for (Zone *zone = zones->first, *next; zone; zone = next) {
        next = zone->next;
        offsets_clear(&zone->offsets);
        free(zone);
    }
    offsets_clear(&zones->host.offsets);
    free(zones->directory);
    free(zones);
}

void zones_reload(Zones *zones) {
    zones->is_listed = false;
    read_host(zones);
    for (Zone *zone = zones->first; zone; zone = zone->next)
        if (zone->state != ZONE_LISTED)
            read_zone(zones, zone);
}

const char *zone_name(const Zone *zone) {
    return zone->name.bytes;
}

bool zone_is_missing(const Zone *zone) {
    return zone->state == ZONE_MISSING;
}

ZonePeriod zone_period_at(const Zone *zone, Micros utc) {
    return offsets_period_at(&zone->offsets, utc);
}

Micros zone_offset_at(const Zone *zone, Micros utc) {
    return zone_period_at(zone, utc).offset;
}

Micros zone_to_local(const Zone *zone, Micros utc) {
    return utc + zone_offset_at(zone, utc);
}

/* Gaps and overlaps have one rule: the first instant at which the clock shows `local` or later. */
Micros zone_to_utc(const Zone *zone, Micros local) {
    ZonePeriod period = zone_period_at(zone, local - ZONE_OFFSET_LIMIT);
    while (local - period.offset >= period.end)
        period = zone_period_at(zone, period.end);
    return local - period.offset > period.start ? local - period.offset : period.start;
}
