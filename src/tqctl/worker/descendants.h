/*
 * The processes below this one. A process that has called descendants_adopt() becomes the parent of
 * their orphans, so none leaves its tree: not by setsid(), and not by forking twice.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

void descendants_adopt(void);

/* Signals them, but for the members of `spared_group` (0 for none), and for the children that
 * `spares` (which may be NULL) accepts, with all that is below those. Returns how many living ones
 * took the signal. One that forks meanwhile may be missed, so whoever kills must repeat this. */
size_t descendants_signal(int number, pid_t spared_group, bool (*spares)(void *context, pid_t pid),
                          void *context);
