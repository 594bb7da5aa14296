#include "tqctl/cron/timers.h"

#include <stdlib.h>
#include <unistd.h>

#define IN_FLIGHT 4096

TqRequest *request_for_user(const char *op, const char *queue, uid_t uid) {
    TqRequest *request = must(tq_request_new(op));
    tq_request_set_string(request, "queue", queue);
    if (uid != geteuid())
        tq_request_set_integer(request, "uid", uid);
    return request;
}

uid_t entry_user(const TqMessage *entry) {
    return (uid_t)tq_message_get_integer(entry, "uid", geteuid());
}

static int keep_entry(const TqMessage *entry, void *context) {
    Entries *entries = context;
    if (!tq_message_get_bool(entry, "replaced")) {
        entries->items = array_grow(entries->items, entries->count, sizeof(TqMessage *));
        entries->items[entries->count++] = must(tq_message_copy(entry));
    }
    return 0;
}

Entries entries_load(TqClient *client, TqRequest *list, const char *prefix) {
    Entries entries = {0};
    tq_request_set_string(list, "prefix", prefix);
    daemon_walk(client, list, keep_entry, &entries);
    tq_request_free(list);
    return entries;
}

void entries_free(Entries *entries) {
    for (size_t i = 0; i < entries->count; i++)
        tq_message_free(entries->items[i]);
    free(entries->items);
}

static Change *add_change(Changes *changes, const char *queue, uid_t uid, const char *name) {
    changes->items = array_grow(changes->items, changes->count, sizeof(Change));
    Change *change = &changes->items[changes->count++];
    *change = (Change){queue, uid, .name = must(strdup(name))};
    return change;
}

static TqRequest *request_for_change(const char *op, const Change *change) {
    TqRequest *request = request_for_user(op, change->queue, change->uid);
    tq_request_set_string(request, "name", change->name);
    return request;
}

TqRequest *changes_put(Changes *changes, const char *queue, uid_t uid, const char *name,
                       const TqMessage *old, size_t line) {
    Change *change = add_change(changes, queue, uid, name);
    change->old = old;
    change->line = line;
    return change->schedule = request_for_change("schedule", change);
}

void changes_remove(Changes *changes, const char *queue, const TqMessage *old) {
    add_change(changes, queue, entry_user(old), message_text(old, "name").bytes)->old = old;
}

static void note_refusal(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    if (tq_message_get_error(reply))
        ((Change *)context)->refusal = must(tq_message_copy(reply));
}

static void send_and_free(TqClient *client, TqRequest *request) {
    daemon_check(client, tq_send(client, request, NULL, NULL));
    tq_request_free(request);
    daemon_check(client, tq_drain(client, IN_FLIGHT));
}

/* Returns the first change that was refused, or NULL. */
static const Change *schedule_all(Changes *changes, TqClient *client) {
    Change *end = changes->items + changes->count;
    for (Change *change = changes->items; change < end; change++) {
        if (change->schedule)
            daemon_check(client, tq_send(client, change->schedule, note_refusal, change));
        daemon_check(client, tq_drain(client, IN_FLIGHT));
    }
    daemon_check(client, tq_drain(client, 0));
    for (const Change *change = changes->items; change < end; change++)
        if (change->refusal)
            return change;
    return NULL;
}

/* The new timers go first, to make room for the old. */
static void undo(const Changes *changes, TqClient *client) {
    const Change *end = changes->items + changes->count;
    for (const Change *change = changes->items; change < end; change++)
        if (change->schedule && !change->refusal && !change->old)
            send_and_free(client, request_for_change("cancel", change));
    daemon_check(client, tq_drain(client, 0));
    for (const Change *change = changes->items; change < end; change++) {
        if (change->schedule && !change->refusal && change->old) {
            TqRequest *restore = must(tq_request_new("restore"));
            Span json = message_json(change->old, NULL);
            tq_request_set_entry(restore, json.bytes, json.length);
            send_and_free(client, restore);
        }
    }
    daemon_check(client, tq_drain(client, 0));
}

static void warn_of_partial_change(void) {
    before_failing(NULL);
    notice("the crontab may be installed in part; give the command again to complete it");
}

void changes_apply(Changes *changes, TqClient *client) {
    before_failing(warn_of_partial_change);
    const Change *refused = schedule_all(changes, client);
    if (refused) {
        const char *cause = message_text(refused->refusal, "message").bytes;
        if (refused->line)
            notice("line %zu: %s (%s)", refused->line, cause,
                   tq_message_get_error(refused->refusal));
        else
            notice("%s (%s)", cause, tq_message_get_error(refused->refusal));
        undo(changes, client);
        before_failing(NULL);
        fail(STATUS_FAILED, "nothing was changed");
    }
    /* Last, since a removal is never refused. */
    for (const Change *change = changes->items; change < changes->items + changes->count; change++)
        if (!change->schedule)
            send_and_free(client, request_for_change("cancel", change));
    daemon_check(client, tq_drain(client, 0));
    before_failing(NULL);
}

void changes_free(Changes *changes) {
    for (Change *change = changes->items; change < changes->items + changes->count; change++) {
        free(change->name);
        tq_request_free(change->schedule);
    }
    free(changes->items);
}
