/* What the commands that set a timer share. */
#pragma once

#include "tqctl/common/daemon.h"

/* Fills a "schedule" request from the options that say when and how: all but names and payloads. */
void request_set_schedule(TqRequest *request, const Arguments *arguments);

/* Sends a request for one timer, and says what became of it. */
void schedule_one(TqClient *client, const TqRequest *request, const Arguments *arguments);
