/* What the kernel says about the place that the daemon runs in: its cgroup and namespaces. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/micros.h"

/* The ids that the kernel shows for every user and group that this user namespace doesn't map. They
 * identify nobody. Each is -1, which no peer has, if the namespace maps everyone. */
typedef struct OverflowIds {
    uid_t uid;
    gid_t gid;
} OverflowIds;

OverflowIds host_overflow_ids(void);

/* RAM, or less if a cgroup or a resource limit says so. */
size_t host_memory(void);

/* How far a time namespace has moved CLOCK_BOOTTIME ahead of the machine's. */
Micros host_boot_shift(void);
