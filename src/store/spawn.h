/* Starting the store's child. */
#pragma once

#include <sys/types.h>

/* `start` is the last argument that wire.h describes. Returns our end of the socket, or -1 and
 * errno. */
int child_spawn(const char *folder, const char *start, pid_t *pid);
