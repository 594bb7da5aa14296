/* What depends on when the machine started. */
#pragma once

#include <sys/types.h>

#include "tqctl/common/daemon.h"

/* Whether a time of the wall clock lies before this boot. */
bool is_before_boot(Micros time);

/*
 * Triggers a user's @reboot jobs, unless that has been done in this boot. The daemon keeps the note
 * of it, so it holds however many runners start, and however often.
 *
 * A runner calls it as it starts. An import calls it before it adds such jobs, with `adds_some`,
 * so that these wait for the next boot, as in cron.
 */
void boot_jobs_trigger_once(TqClient *client, uid_t uid, bool adds_some);
