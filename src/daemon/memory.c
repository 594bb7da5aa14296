#include "daemon/memory.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define SETTLING_TIME (200 * MILLISECOND)
#define WORTH_TRIMMING ((size_t)1 << 20)

static bool read_line(const char *path, const char *prefix, char *line, int size) {
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = span_starts_with(span_of(line), span_of(prefix));
    if (file)
        fclose(file);
    if (found)
        line[strcspn(line, "\n")] = '\0';
    return found;
}

/* The lowest `memory.max` of this process's cgroup and those above it. */
static uint64_t cgroup_limit(void) {
    uint64_t lowest = UINT64_MAX;
    char line[PATH_MAX];
    if (!read_line("/proc/self/cgroup", "0::", line, sizeof line))
        return lowest;
    char *group = line + strlen("0::");
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[PATH_MAX + 64];
        char value[32];
        *end = '\0';
        snprintf(path, sizeof path, CGROUP_ROOT "%s/memory.max", group);
        uint64_t limit = read_line(path, "", value, sizeof value) ? strtoull(value, NULL, 10) : 0;
        lowest = limit ? MIN(lowest, limit) : lowest;
    }
    return lowest;
}

static uint64_t resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

size_t memory_available(void) {
    uint64_t limits[] = {cgroup_limit(), resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA),
                         SIZE_MAX};
    uint64_t lowest = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        lowest = MIN(lowest, limits[i]);
    return (size_t)lowest;
}

void trimmer_init(Trimmer *trimmer) {
    *trimmer = (Trimmer){.due = NEVER};
    /* Left to itself, malloc would hand buffers back to the kernel between two requests, and come
     * to copy large ones instead of remapping them. */
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    /* Huge pages would be faster, but in a virtual machine the first touch of one can stop the
     * daemon, and so every client, for milliseconds. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

static bool is_well_below(size_t used, size_t peak) {
    return peak - used >= MAX(WORTH_TRIMMING, peak / 8);
}

Micros trimmer_run(Trimmer *trimmer, Engine *engine) {
    Micros now = engine_now(engine)->on[ELAPSED];
    size_t used = engine->memory.used;
    trimmer->peak = MAX(trimmer->peak, used);
    if (!is_well_below(used, trimmer->peak))
        return trimmer->due = NEVER;
    /* While use is still falling, trimming would be done twice. */
    if (trimmer->due == NEVER || used + WORTH_TRIMMING < trimmer->settled) {
        trimmer->due = now + SETTLING_TIME;
        trimmer->settled = used;
    }
    if (now < trimmer->due || slab_trim())
        return trimmer->due;
    journal_shrink(&engine->journal);
    malloc_trim(0);
    trimmer->peak = used;
    return trimmer->due = NEVER;
}
