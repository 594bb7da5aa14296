/*
 * Zones are kept in a hash table that ignores letter case, and read on first use. Only names from
 * the database or from stored timers enter it, so clients can't make it grow. A name that has no
 * file of that spelling is found by listing the database into the table, once.
 */
#include "calendar/zone.h"

#include <errno.h>
#include <stdlib.h>

#include "calendar/text.h"
#include "calendar/tz_rule.h"
#include "calendar/tzif.h"
#include "calendar/zoneinfo.h"

#define BUCKETS 1024

typedef enum ZoneState {
    ZONE_LISTED,
    ZONE_READ,
    ZONE_MISSING
} ZoneState;

struct Zone {
    Offsets offsets;
    ZoneState state;
    Zones *database;
    Zone *target; /* the zone that this name is a link to, if any */
    Span file;    /* its file's content, if that was preloaded */
    Zone *next_in_bucket;
    Zone *next;
    Span name; /* ends in a NUL */
};

struct Zones {
    char *directory;
    bool is_listed;
    bool is_preloaded;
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
    zone->database = zones;
    zone->next_in_bucket = *bucket;
    zone->next = zones->first;
    return *bucket = zones->first = zone;
}

static int add_listed(void *context, Span name, Span target_name) {
    Zones *zones = context;
    Zone *target = target_name.length ? look_up(zones, target_name) : NULL;
    if (target_name.length && !target)
        return 0;
    Zone *zone = look_up(zones, name);
    if (!zone && !(zone = add(zones, name)))
        return ENOMEM;
    zone->target = target;
    return 0;
}

static int list_database(Zones *zones) {
    int error = zones->is_listed ? 0 : zoneinfo_list(zones->directory, add_listed, zones);
    zones->is_listed = !error;
    return error;
}

static int read_file(const char *folder, Span name, Offsets *offsets) {
    Span content = {0};
    int error = zoneinfo_read(folder, name, &content);
    error = error ? error : tzif_parse(content, offsets);
    free((char *)content.bytes);
    return error;
}

static int read_offsets(Zones *zones, const Zone *zone, Offsets *offsets) {
    Span preloaded = (zone->target ? zone->target : zone)->file;
    if (preloaded.bytes)
        return tzif_parse(preloaded, offsets);
    if (!zoneinfo_is_name(zone->name))
        return ENOENT;
    int error = read_file(zones->directory, zone->name, offsets);
    if (error != ENOENT || (error = list_database(zones)))
        return error;
    return zone->target ? read_file(zones->directory, zone->target->name, offsets) : ENOENT;
}

/* Takes over the table just read, unless reading failed. Passes `error` on. */
static int adopt(Zone *zone, Offsets *fresh, int error) {
    offsets_clear(error ? fresh : &zone->offsets);
    if (!error)
        zone->offsets = *fresh;
    zone->state = error ? ZONE_MISSING : ZONE_READ;
    return error;
}

static int read_zone(Zones *zones, Zone *zone) {
    Offsets fresh = {0};
    return adopt(zone, &fresh, read_offsets(zones, zone, &fresh));
}

/* TZ is empty for UTC, or a file, a rule or a link. A host without a zone is on UTC. */
static int read_host_offsets(Zones *zones, Offsets *offsets) {
    const char *tz = getenv("TZ");
    if (!tz) {
        int error = read_file(NULL, SPAN("/etc/localtime"), offsets);
        return error == ENOENT ? 0 : error;
    }
    Span name = span_of(tz + (*tz == ':'));
    if (name.length == 0)
        return 0;
    if (text_peek(name) == '/')
        return read_file(NULL, name, offsets);
    if (read_file(zones->directory, name, offsets) == 0)
        return 0;
    offsets_clear(offsets);
    int error = tz_rule_append(name, INT64_MIN, offsets);
    if (error != EINVAL || (error = list_database(zones)))
        return error;
    offsets_clear(offsets);
    const Zone *zone = look_up(zones, name);
    return zone ? read_offsets(zones, zone, offsets) : ENOENT;
}

static int read_host(Zones *zones) {
    Offsets fresh = {0};
    return adopt(&zones->host, &fresh, read_host_offsets(zones, &fresh));
}

/* Enters a name that the table lacks, if the database has it in some letter case. */
static int discover(Zones *zones, Span name) {
    Offsets fresh = {0};
    int error = zoneinfo_is_name(name) ? read_file(zones->directory, name, &fresh) : ENOENT;
    Zone *zone = error ? NULL : add(zones, name);
    if (zone)
        return adopt(zone, &fresh, 0);
    offsets_clear(&fresh);
    if (!error || zoneinfo_is_shortage(error))
        return error ? error : ENOMEM;
    return list_database(zones);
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
    char spelling[ZONEINFO_NAME_LIMIT + 1] = "/";
    if (city.length >= ZONEINFO_NAME_LIMIT)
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
    if (zoneinfo_is_shortage(error) || error == EACCES || error == EIO)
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
    zones->host.database = zones;
    if (!zones->directory || read_host(zones) == ENOMEM) {
        zones_free(zones);
        return NULL;
    }
    return zones;
}

/* A file that can't be read now is tried again at its first use. */
void zones_preload(Zones *zones) {
    zones->is_preloaded = true;
    list_database(zones);
    for (Zone *zone = zones->first; zone; zone = zone->next)
        if (!zone->target && !zone->file.bytes && zoneinfo_is_name(zone->name))
            zoneinfo_read(zones->directory, zone->name, &zone->file);
}

static void forget_files(Zones *zones) {
    zones->is_listed = false;
    for (Zone *zone = zones->first; zone; zone = zone->next) {
        free((char *)zone->file.bytes);
        zone->file = (Span){0};
        zone->target = NULL;
    }
}

void zones_free(Zones *zones) {
    if (!zones)
        return;
    forget_files(zones);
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
    forget_files(zones);
    if (zones->is_preloaded)
        zones_preload(zones);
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

bool zone_has_rules(const Zone *zone) {
    return zone->state == ZONE_READ || zone->offsets.count > 0;
}

Zones *zone_database(const Zone *zone) {
    return zone->database;
}

bool zone_abbreviates(const Zone *zone, Micros offset, Span abbreviation) {
    return offsets_abbreviates(&zone->offsets, offset, abbreviation);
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
