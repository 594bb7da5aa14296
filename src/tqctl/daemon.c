#include "tqctl/daemon.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tqctl/progress.h"

/* Large enough that the daemon's bound on a page's size is what ends it. */
#define PAGE_LIMIT 8192

typedef struct Walk {
    int (*visit)(const TqMessage *entry, void *context);
    void *context;
    size_t count;
} Walk;

const char *daemon_socket(const Arguments *arguments) {
    static char user_socket[PATH_MAX];
    if (has_option(arguments, OPTION_SOCKET))
        return arguments->values[OPTION_SOCKET];
    if (!has_option(arguments, OPTION_USER))
        return tq_default_socket();
    const char *folder = getenv("XDG_RUNTIME_DIR");
    if (!folder || !*folder)
        fail(STATUS_NO_DAEMON, "--user needs XDG_RUNTIME_DIR, which a login session sets");
    snprintf(user_socket, sizeof user_socket, "%s/tqd.sock", folder);
    return user_socket;
}

TqClient *daemon_connect(const Arguments *arguments) {
    const char *path = daemon_socket(arguments);
    TqClient *client = NULL;
    int error = -tq_connect(path, &client);
    if (error == ENOENT || error == ECONNREFUSED) {
        notice("no daemon is listening at %s", path);
        fail(STATUS_NO_DAEMON, "start one with `%s start tqd`, or by hand with `tqd --socket %s`",
             has_option(arguments, OPTION_USER) ? "systemctl --user" : "sudo systemctl", path);
    }
    if (error)
        fail(STATUS_NO_DAEMON, "cannot connect to %s: %s", path, strerror(error));
    return client;
}

int daemon_check(TqClient *client, int result) {
    if (result >= 0)
        return result;
    if (result == -EREMOTEIO)
        daemon_check_reply(tq_get_refusal(client));
    if (result == -ECONNRESET)
        fail(STATUS_NO_DAEMON, "the connection to the daemon was lost");
    fail(STATUS_FAILED, "cannot talk to the daemon: %s", strerror(-result));
}

void daemon_check_reply(const TqMessage *reply) {
    const char *error = tq_message_get_error(reply);
    if (!error)
        return;
    if (message_is_connection_lost(reply))
        fail(STATUS_NO_DAEMON, "the connection to the daemon was lost");
    fail(STATUS_FAILED, "%s (%s)", message_text(reply, "message").bytes, error);
}

TqMessage *daemon_call(TqClient *client, const TqRequest *request) {
    TqMessage *reply = NULL;
    int result = tq_call(client, request, &reply);
    daemon_check_reply(reply);
    daemon_check(client, result);
    return reply;
}

TqMessage *daemon_stats(TqClient *client) {
    TqRequest *request = must(tq_request_new("stats"));
    TqMessage *stats = daemon_call(client, request);
    tq_request_free(request);
    return stats;
}

static int visit_with_progress(const TqMessage *entry, void *context) {
    Walk *walk = context;
    progress_count("Read", ++walk->count, 0);
    return walk->visit(entry, walk->context);
}

void daemon_walk(TqClient *client, TqRequest *list,
                 int (*visit)(const TqMessage *entry, void *context), void *context) {
    TqMessage *refusal = NULL;
    tq_request_set_integer(list, "limit", PAGE_LIMIT);
    int result = tq_list(client, list, visit_with_progress, &(Walk){visit, context, 0}, &refusal);
    daemon_check_reply(refusal);
    daemon_check(client, result);
    progress_clear();
}

void request_set_owner(TqRequest *request, const Arguments *arguments) {
    int64_t number;
    OptionId option = option_owner(arguments, &number);
    if (option != OPTION_END)
        tq_request_set_integer(request, option == OPTION_GROUP ? "gid" : "uid", number);
}

TqRequest *request_for_queue(const char *op, const char *queue, const Arguments *arguments) {
    TqRequest *request = must(tq_request_new(op));
    request_set_text(request, "queue", queue, "the queue's name");
    request_set_owner(request, arguments);
    return request;
}

void request_set_text(TqRequest *request, const char *field, const char *text, const char *source) {
    if (tq_request_set_string(request, field, text) == -EILSEQ)
        fail(STATUS_USAGE, "%s is not UTF-8 text", source);
}

bool request_set_first_expiry(TqRequest *request, const Arguments *arguments) {
    OptionId option = option_among(arguments, WITH(AFTER) | WITH(AT));
    if (option == OPTION_AFTER)
        tq_request_set_micros(request, "after", option_duration(arguments, option, 0));
    else if (option == OPTION_AT)
        tq_request_set_micros(request, "at", option_time(arguments, option));
    return option != OPTION_END;
}

void request_set_if_exists(TqRequest *request, const Arguments *arguments) {
    bool keep = option_among(arguments, WITH(KEEP) | WITH(IF_EXISTS)) == OPTION_KEEP;
    tq_request_set_string(request, "if_exists",
                          keep ? "keep" : arguments->values[OPTION_IF_EXISTS]);
}

bool message_is_connection_lost(const TqMessage *message) {
    const char *error = tq_message_get_error(message);
    return error && strcmp(error, "connection_lost") == 0;
}

Span message_text(const TqMessage *message, const char *field) {
    Span text;
    text.bytes = tq_message_get_string(message, field, &text.length);
    return text.bytes ? text : SPAN("");
}

Span message_json(const TqMessage *message, const char *field) {
    Span json;
    json.bytes = tq_message_get_json(message, field, &json.length);
    return json.bytes ? json : SPAN("");
}

Span message_payload(const TqMessage *message) {
    Span json = message_json(message, "data");
    return span_starts_with(json, SPAN("\"")) ? message_text(message, "data") : json;
}
