/*
 * Time zones from the system's database.
 *
 * `Zones` owns every `Zone` that it hands out, and they stay valid, at the same address, until it
 * is freed. A zone divides time into periods, each with one offset from UTC. Where the offset
 * grows, local times are skipped (a gap); where it shrinks, they occur twice (an overlap).
 */
#pragma once

#include "base/problem.h"
#include "base/span.h"
#include "calendar/period.h"

typedef struct Zone Zone;
typedef struct Zones Zones;

/* Honours TZDIR, and TZ or else /etc/localtime for the host's zone. NULL when out of memory. */
Zones *zones_new(void);
void zones_free(Zones *zones);

/*
 * Reads all the database's files into memory, some 600 KiB, so that the first use of a zone never
 * waits for the disk. zones_reload() then does so again.
 */
void zones_preload(Zones *zones);

/* Finds a zone by its name or an old one, in any letter case. NULL comes with a problem. */
const Zone *zones_find(Zones *zones, Span name, Problem *problem);

/*
 * For a name that zone_name() once gave: the empty name is the host's zone, and one that has left
 * the database yields a missing zone. NULL only when out of memory.
 */
const Zone *zones_find_or_keep(Zones *zones, Span name);

/* Never NULL. */
const Zone *zones_host(Zones *zones);

/* Reads the host's zone and all zones in use again. One that is gone keeps the rules it had. */
void zones_reload(Zones *zones);

/* The name as the database spells it. The host's zone has the empty name, as it may change. */
const char *zone_name(const Zone *zone);

/* The zone could not be read at the last try. */
bool zone_is_missing(const Zone *zone);

/* False if it never could be read. It then acts as UTC, which is likely wrong. */
bool zone_has_rules(const Zone *zone);

/* The `Zones` that owns it. */
Zones *zone_database(const Zone *zone);

/* Whether the zone has ever called that offset so, in any letter case. */
bool zone_abbreviates(const Zone *zone, Micros offset, Span abbreviation);

ZonePeriod zone_period_at(const Zone *zone, Micros utc);
Micros zone_offset_at(const Zone *zone, Micros utc);
Micros zone_to_local(const Zone *zone, Micros utc);

/* A time in a gap is read as the end of the gap, and one in an overlap as its first pass. */
Micros zone_to_utc(const Zone *zone, Micros local);
