/* libtq as a command wants it: any failure is explained, and ends tqctl with the right status. */
#pragma once

#include "libtq/tq.h"
#include "tqctl/arguments.h"

const char *daemon_socket(const Arguments *arguments);
TqClient *daemon_connect(const Arguments *arguments);

/* Passes on a result of libtq that is no error. */
int daemon_check(TqClient *client, int result);
/* Fails if the reply is an error. */
void daemon_check_reply(const TqMessage *reply);

/* The caller frees the reply. */
TqMessage *daemon_call(TqClient *client, const TqRequest *request);
TqMessage *daemon_stats(TqClient *client);

/* Visits each entry of a "list" request, showing progress. */
void daemon_walk(TqClient *client, TqRequest *list,
                 int (*visit)(const TqMessage *entry, void *context), void *context);

/* A request for that queue, with its owner from --group or --uid. */
TqRequest *request_for_queue(const char *op, const char *queue, const Arguments *arguments);
void request_set_owner(TqRequest *request, const Arguments *arguments);
/* `source` names the argument that the text came from, for when it is not UTF-8. */
void request_set_text(TqRequest *request, const char *field, const char *text, const char *source);
/* Sets "after" or "at" from its option, and says whether there was one. */
bool request_set_first_expiry(TqRequest *request, const Arguments *arguments);
void request_set_if_exists(TqRequest *request, const Arguments *arguments);

/* A field's text or JSON, or the message's own for NULL. Empty if there is none. */
Span message_text(const TqMessage *message, const char *field);
Span message_json(const TqMessage *message, const char *field);
/* "data" as a command or a person gets it: a string's text, and any other value as JSON. */
Span message_payload(const TqMessage *message);
/* Whether libtq made up this error, because the daemon has gone. */
bool message_is_connection_lost(const TqMessage *message);

static inline long long message_number(const TqMessage *message, const char *field) {
    return tq_message_get_integer(message, field, 0);
}
