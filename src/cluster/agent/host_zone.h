#pragma once

#include <stddef.h>

#include "base/problem.h"

/* The name of this host's time zone, which is what travels to the leader. A failure leaves `name`
 * as it was. */
bool host_zone_name(char *name, size_t size, Problem *problem);
