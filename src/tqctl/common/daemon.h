/* libtq as a command wants it: any failure is explained, and ends tqctl with the right status. */
#pragma once

#include "tqctl/common/arguments.h"
#include "tqctl/output/message.h"

#define CLUSTER_SOCKET "/run/tqd-cluster.sock"

const char *daemon_socket(const Arguments *arguments);
TqClient *daemon_connect(const Arguments *arguments);

/* Passes on a result of libtq that is no error. */
int daemon_check(TqClient *client, int result);
/* Fails if the reply is an error. */
void daemon_check_reply(const TqMessage *reply);

/* The caller frees the reply. */
TqMessage *daemon_call(TqClient *client, const TqRequest *request);
/* An idle queue has nothing but a history. */
TqMessage *daemon_stats(TqClient *client, bool with_idle);

/* Visits each entry of a "list" request, showing progress. */
void daemon_walk(TqClient *client, TqRequest *list,
                 int (*visit)(const TqMessage *entry, void *context), void *context);

/* A request for that queue, with its owner from --group or --uid. */
TqRequest *request_for_queue(const char *op, const char *queue, const Arguments *arguments);
/* The same, for the queue that a message names by "queue", "uid" and "gid". */
TqRequest *request_for_queue_of(const char *op, const TqMessage *message);
/* Such a message, for a queue on the command line. The caller frees it. */
TqMessage *queue_identity(const char *queue, const Arguments *arguments);
void request_set_time(TqRequest *request, const char *field, Micros time);
void request_set_owner(TqRequest *request, const Arguments *arguments);
/* `source` names the argument that the text came from, for when it is not UTF-8. */
void request_set_text(TqRequest *request, const char *field, const char *text, const char *source);
/* Sets "after" or "at" from its option, and says whether there was one. */
bool request_set_first_expiry(TqRequest *request, const Arguments *arguments);
void request_set_if_exists(TqRequest *request, const Arguments *arguments);
