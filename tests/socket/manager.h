/* A mock of the service manager's side: it owns the listening socket, receives notifications, and
 * keeps a descriptor store that it passes to each new daemon, as sd_notify(3) describes. */
#pragma once

#include "socket/helpers.h"

typedef struct StoredDescriptor {
    int fd;
    const char *name;
} StoredDescriptor;

typedef struct Manager {
    Tqd *tqd;
    int listener;
    int notifications;
    const char *heard; /* all that the latest daemon has sent */
    StoredDescriptor store[8];
    int stored;
} Manager;

Manager *manager_new(const char *variable); /* one more for the environment, or NULL */
void manager_start(Manager *manager);       /* returns at READY=1 */
void manager_stop(Manager *manager);
void manager_restart(Manager *manager);

/* Takes in the notifications that wait, and tells whether any so far contained `text`. */
bool manager_has_heard(Manager *manager, const char *text);
int manager_stored(const Manager *manager, const char *name); /* the descriptor, or -1 */
void manager_drop(Manager *manager, const char *name);
