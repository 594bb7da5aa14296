#include "tqctl/common/daemon.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json_write.h"
#include "calendar/instant.h"
#include "tqctl/output/progress.h"

/* Large enough that the daemon's bound on a page's size is what ends it. */
#define PAGE_LIMIT 8192

typedef struct Walk {
    int (*visit)(const TqMessage *entry, void *context);
    void *context;
    size_t count;
} Walk;

const char *daemon_socket(const Arguments *arguments) {
    static char user_socket[PATH_MAX];
    if (has_option(arguments, &socket_option))
        return option_text(arguments, &socket_option);
    const Option *choice = option_among(arguments, OPTIONS(&user_option, &cluster_option));
    if (!choice)
        return tq_default_socket();
    if (choice == &cluster_option)
        return CLUSTER_SOCKET;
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
        if (has_option(arguments, &cluster_option))
            fail(STATUS_NO_DAEMON, "start one with `sudo systemctl start tqd-cluster`");
        fail(STATUS_NO_DAEMON, "start one with `%s start tqd`, or by hand with `tqd --socket %s`",
             has_option(arguments, &user_option) ? "systemctl --user" : "sudo systemctl", path);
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

TqMessage *daemon_stats(TqClient *client, bool with_idle) {
    TqRequest *request = must(tq_request_new("stats"));
    if (with_idle)
        tq_request_set_bool(request, "all", true);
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
    Owner owner = option_owner(arguments);
    if (has_owner_option(arguments))
        tq_request_set_integer(request, owner.is_group ? "gid" : "uid", owner.number);
}

TqRequest *request_for_queue_of(const char *op, const TqMessage *message) {
    static const char *const fields[] = {"queue", "uid", "gid"};
    TqRequest *request = must(tq_request_new(op));
    for (const char *const *field = fields; field < END_OF(fields); field++) {
        Span json = message_json(message, *field);
        if (json.length > 0)
            tq_request_set_json(request, *field, json.bytes, json.length);
    }
    return request;
}

TqMessage *queue_identity(const char *queue, const Arguments *arguments) {
    Buffer json = {0};
    buffer_append(&json, SPAN("{\"queue\":"));
    json_write_string(&json, span_of(queue));
    if (has_owner_option(arguments)) {
        Owner owner = option_owner(arguments);
        buffer_append(&json, owner.is_group ? SPAN(",\"gid\":") : SPAN(",\"uid\":"));
        json_write_integer(&json, owner.number);
    }
    buffer_append(&json, SPAN("}"));
    TqMessage *identity;
    tq_message_parse(buffer_span(&json).bytes, buffer_length(&json), &identity);
    buffer_free(&json);
    return must(identity);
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

/* The daemon takes an early time as text only: as a number, it would be a delay sent by mistake. */
void request_set_time(TqRequest *request, const char *field, Micros time) {
    tq_request_set_string(request, field, instant_format(time, 0, (char[INSTANT_TEXT_SIZE]){0}));
}

bool request_set_first_expiry(TqRequest *request, const Arguments *arguments) {
    const Option *option = option_among(arguments, OPTIONS(&after_option, &at_option));
    if (option == &after_option)
        tq_request_set_micros(request, "after", option_delay(arguments, option));
    else if (option == &at_option)
        request_set_time(request, "at", option_deadline(arguments, option));
    return option != NULL;
}

void request_set_if_exists(TqRequest *request, const Arguments *arguments) {
    bool keep = option_among(arguments, OPTIONS(&keep_option, &if_exists_option)) == &keep_option;
    tq_request_set_string(request, "if_exists",
                          keep ? "keep" : option_text(arguments, &if_exists_option));
}
