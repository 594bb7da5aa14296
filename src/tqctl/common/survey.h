/* What the daemon says of the queues that the caller may see. */
#pragma once

#include "tqctl/common/daemon.h"
#include "tqctl/output/queues.h"

/* Idle ones too. The caller frees them. */
Queues survey_queues(TqClient *client);
/* Gives each queue its latest run. */
void survey_last_runs(TqClient *client, Queues *queues);

/* Whether the command line means this queue. Without a `name` it means all, or all of one owner. */
bool survey_chooses(const Arguments *arguments, const char *name, const TqMessage *queue);

/* If there is no such queue, but another owner has one of that name or the name is near another,
 * says so and returns true. */
bool survey_doubts(const Queues *queues, const char *queue, const Arguments *arguments);
/* The same, for a command that found nothing in `queue`, unless it is to be quiet. */
void survey_hint(TqClient *client, const char *queue, const Arguments *arguments);
/* On a connection of its own, for a command that is about to wait on `queue`. */
void survey_hint_alone(const char *queue, const Arguments *arguments);

/* One of a queue's figures in "stats", such as "leased". */
long long survey_count(TqClient *client, const char *queue, const char *figure,
                       const Arguments *arguments);
