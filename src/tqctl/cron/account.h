/* Users whose commands are stored. */
#pragma once

#include <sys/types.h>

#include "tqctl/common/daemon.h"

/* The user's name, or else the number. It lasts until the next call. */
const char *account_name(uid_t uid);

/* Unless these stats show a runner for that user, says so, and how to start one. */
void account_check_runner(uid_t uid, const TqMessage *stats, const Arguments *arguments);
