/*
 * The timers that a daemon has already, so that importing a file again doubles nothing. Ids do not
 * survive an import, so a timer is known by its owner, queue, name, options, payload and time.
 */
#pragma once

#include "tqctl/common/daemon.h"

typedef struct Present Present;

/* NULL if the daemon has no queue timers to show. */
Present *present_load(TqClient *client, const Arguments *arguments);
void present_free(Present *present);

/* Whether this exported entry is there. Each timer answers for one entry only, so that equal lines
 * stay as many timers. */
bool present_claim(Present *present, const TqMessage *entry);
