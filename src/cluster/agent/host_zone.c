#include "cluster/agent/host_zone.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "calendar/zone.h"

/* A zone's file is a link into the database. Some containers have a copy, named in /etc/timezone.
 */
static const char *name_of_file(const char *path, char text[PATH_MAX]) {
    ssize_t length = readlink(path, text, PATH_MAX - 1);
    if (length < 0 && errno == ENOENT)
        return "UTC";
    text[length < 0 ? 0 : length] = '\0';
    const char *folder = strstr(length < 0 ? path : text, "zoneinfo/");
    if (folder)
        return folder + strlen("zoneinfo/");
    FILE *file = fopen("/etc/timezone", "re");
    bool is_named = file && fscanf(file, "%255s", text) == 1;
    if (file)
        fclose(file);
    return is_named ? text : "";
}

static bool exists(const char *name) {
    Problem ignored;
    Zones *zones = zones_new();
    bool is_found = zones && zones_find(zones, span_of(name), &ignored);
    if (zones)
        zones_free(zones);
    return is_found;
}

bool host_zone_name(char *name, size_t size, Problem *problem) {
    char text[PATH_MAX];
    const char *zone = getenv("TZ");
    if (!zone)
        zone = "/etc/localtime";
    zone += *zone == ':';
    zone = *zone == '/' ? name_of_file(zone, text) : *zone ? zone : "UTC";
    if (strcmp(zone, "UTC") != 0 && !exists(zone))
        return problem_set(problem, "can't tell the name of this host's time zone; set TZ to one "
                                    "such as Europe/Berlin or UTC");
    snprintf(name, size, "%s", zone);
    return true;
}
