/* Starting the store's child. */
#pragma once

#include <sys/types.h>

/* wire.h describes `place` and `start`. Returns our end of the socket, or -1 and errno. */
int child_spawn(const char *program, const char *place, const char *start, pid_t *pid);
