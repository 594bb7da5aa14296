#include "tqctl/common/survey.h"

#include "base/suggest.h"

#define WINDOW 256
/* Any shorter name is one letter away from others. */
#define SHORTEST_MISTYPED 3

Queues survey_queues(TqClient *client) {
    return queues_of(daemon_stats(client, true));
}

static void keep_last_run(TqClient *client, const TqMessage *reply, void *info) {
    (void)client;
    ((QueueInfo *)info)->last_run = tq_message_copy(tq_message_first(reply, "runs"));
}

void survey_last_runs(TqClient *client, Queues *queues) {
    for (size_t i = 0; i < queues->count; i++) {
        TqRequest *request = request_for_queue_of("history", queues->items[i].figures);
        tq_request_set_integer(request, "limit", 1);
        daemon_check(client, tq_send(client, request, keep_last_run, &queues->items[i]));
        tq_request_free(request);
        daemon_check(client, tq_drain(client, WINDOW));
    }
    daemon_check(client, tq_drain(client, 0));
}

bool survey_chooses(const Arguments *arguments, const char *name, const TqMessage *queue) {
    if (name && !span_equal(message_text(queue, "queue"), span_of(name)))
        return false;
    return (!name && !has_owner_option(arguments)) ||
           owner_compare(owner_of(queue), option_owner(arguments)) == 0;
}

static void point_to_owner(const char *queue, Owner owner) {
    const char *name = owner_name(owner);
    notice("the %s %s has a queue \"%s\"; for that one, give --%s %s",
           owner.is_group ? "group" : "user", name, queue, owner.is_group ? "group" : "uid", name);
}

/* Returns whether it had anything to say. */
static bool hint(const Queues *queues, const char *queue, Owner wanted) {
    Suggestion suggestion = {.typed = span_of(queue)};
    for (size_t i = 0; i < queues->count; i++) {
        const TqMessage *other = queues->items[i].figures;
        const char *name = message_text(other, "queue").bytes;
        if (strcmp(name, queue) == 0) {
            point_to_owner(queue, owner_of(other));
            return true;
        }
        if (owner_compare(owner_of(other), wanted) == 0)
            suggestion_offer(&suggestion, name);
    }
    if (!suggestion.best || strlen(queue) < SHORTEST_MISTYPED)
        return false;
    notice("there is no queue \"%s\"; did you mean \"%s\"?", queue, suggestion.best);
    return true;
}

bool survey_doubts(const Queues *queues, const char *queue, const Arguments *arguments) {
    Owner wanted = option_owner(arguments);
    return !queues_find_owned(queues, span_of(queue), wanted) && hint(queues, queue, wanted);
}

void survey_hint(TqClient *client, const char *queue, const Arguments *arguments) {
    if (has_option(arguments, &quiet_option))
        return;
    Queues queues = survey_queues(client);
    survey_doubts(&queues, queue, arguments);
    queues_free(&queues);
}

void survey_hint_alone(const char *queue, const Arguments *arguments) {
    TqClient *client = daemon_connect(arguments);
    survey_hint(client, queue, arguments);
    tq_close(client);
}

long long survey_count(TqClient *client, const char *queue, const char *figure,
                       const Arguments *arguments) {
    Queues queues = survey_queues(client);
    long long count =
        message_number(queues_find_owned(&queues, span_of(queue), option_owner(arguments)), figure);
    queues_free(&queues);
    return count;
}
