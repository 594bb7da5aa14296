#include "daemon/host.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define USUAL_OVERFLOW_ID 65534

static uint64_t read_number(const char *path, uint64_t otherwise) {
    FILE *file = fopen(path, "re");
    if (!file)
        return otherwise;
    uint64_t number;
    int found = fscanf(file, "%" SCNu64, &number);
    fclose(file);
    return found == 1 ? number : otherwise;
}

/* Each line of a map is "INSIDE OUTSIDE COUNT". A kernel without user namespaces has no map. */
static uint32_t overflow_id(const char *map_path, const char *setting_path) {
    FILE *map = fopen(map_path, "re");
    if (!map)
        return UINT32_MAX;
    uint64_t mapped = 0;
    for (uint64_t count; fscanf(map, "%*s %*s %" SCNu64, &count) == 1;)
        mapped += count;
    fclose(map);
    return mapped == UINT32_MAX ? UINT32_MAX : read_number(setting_path, USUAL_OVERFLOW_ID);
}

OverflowIds host_overflow_ids(void) {
    return (OverflowIds){overflow_id("/proc/self/uid_map", "/proc/sys/kernel/overflowuid"),
                         overflow_id("/proc/self/gid_map", "/proc/sys/kernel/overflowgid")};
}

/* The lowest limit of `group` and of those above it. It uses up `group`. */
static uint64_t lowest_limit(const char *hierarchy, char *group, const char *setting) {
    uint64_t lowest = UINT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[PATH_MAX + 64];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", hierarchy, group, setting);
        uint64_t limit = read_number(path, UINT64_MAX);
        lowest = MIN(lowest, limit);
    }
    return lowest;
}

/* The line is "ID:CONTROLLERS:GROUP". Version 2 lists no controllers. */
static uint64_t hierarchy_limit(char *line) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group)
        return UINT64_MAX;
    if (!*controllers)
        return lowest_limit(CGROUP_ROOT, group, "memory.max");
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "memory") == 0)
            return lowest_limit(CGROUP_ROOT "/memory", group, "memory.limit_in_bytes");
    return UINT64_MAX;
}

static uint64_t cgroup_limit(void) {
    uint64_t lowest = UINT64_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        uint64_t limit = hierarchy_limit(line);
        lowest = MIN(lowest, limit);
    }
    fclose(file);
    return lowest;
}

static uint64_t resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

size_t host_memory(void) {
    uint64_t limits[] = {cgroup_limit(), resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA),
                         SIZE_MAX};
    uint64_t lowest = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        lowest = MIN(lowest, limits[i]);
    return (size_t)lowest;
}

Micros host_boot_shift(void) {
    FILE *file = fopen("/proc/self/timens_offsets", "re");
    if (!file)
        return 0;
    Micros shift = 0;
    char clock[16];
    for (int64_t seconds, nanoseconds;
         fscanf(file, "%15s %" SCNd64 " %" SCNd64, clock, &seconds, &nanoseconds) == 3;)
        if (strcmp(clock, "boottime") == 0)
            shift = seconds * SECOND + nanoseconds / 1000;
    fclose(file);
    return shift;
}
