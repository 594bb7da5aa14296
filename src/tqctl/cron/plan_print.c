#include "tqctl/cron/plan_print.h"

#include <stdlib.h>

#include "tqctl/cron/account.h"
#include "tqctl/cron/payload.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

static const char *const action_names[] = {
    [ACTION_ADD] = "add",
    [ACTION_EDIT] = "edit",
    [ACTION_KEEP] = "keep",
    [ACTION_REMOVE] = "remove",
};

/* A job as it will be, or as it was if it is to be removed. */
typedef struct View {
    const char *cron, *zone; /* either may be NULL */
    TqMessage *stored;
    Micros next; /* 0 if there is no such time */
} View;

/* The daemon is asked, since the host's zone is the daemon's, whatever the caller's is. */
static Micros next_run(const Step *step, TqClient *client) {
    if (!step->job || !step->job->cron)
        return 0;
    TqRequest *request = must(tq_request_new("preview"));
    tq_request_set_string(request, "cron", step->job->cron);
    tq_request_set_string(request, "tz", step->job->zone);
    tq_request_set_integer(request, "count", 1);
    TqMessage *reply = daemon_call(client, request);
    Micros next = message_number(tq_message_first(reply, "times_us"), NULL);
    tq_message_free(reply);
    tq_request_free(request);
    return next;
}

static View view_of(const Step *step, TqClient *client) {
    const CrontabJob *job = step->job;
    View view = {
        .cron = job ? job->cron : tq_message_get_string(step->old, "cron", NULL),
        .zone = job ? job->zone : tq_message_get_string(step->old, "tz", NULL),
        .next = next_run(step, client),
    };
    Span json = job ? span_of(job->payload) : message_json(step->old, "data");
    tq_message_parse(json.bytes, json.length, &view.stored);
    return view;
}

static void print_row(FILE *row, const Plan *plan, const Step *step, const View *view) {
    fprintf(row, "%s\t", action_names[step->action]);
    if (step->job)
        fprintf(row, "%zu", step->job->line);
    fputc('\t', row);
    if (plan->options->is_system)
        text_print(row, span_of(account_name(step->uid)));
    fputc('\t', row);
    text_print(row, span_of(view->cron ? view->cron : "@reboot"));
    fputc('\t', row);
    text_print(row, span_of(view->zone ? view->zone : ""));
    const char *never = step->job ? "at the next boot" : "";
    fprintf(row, "\t%s\t", view->next ? time_text(view->next).text : never);
    text_print(row, message_text(view->stored, "crontab"));
}

void plan_print_table(const Plan *plan, TqClient *client) {
    Rows *rows = rows_new();
    for (const Step *step = plan->steps; step < plan->steps + plan->count; step++) {
        View view = view_of(step, client);
        print_row(rows_add(rows, 0, 0), plan, step, &view);
        tq_message_free(view.stored);
    }
    rows_finish(rows, SIZE_MAX);
    if (plan->count > 0)
        rows_print_table(rows, "ACTION\t>LINE\tUSER\tSCHEDULE\tZONE\tNEXT\tCOMMAND", stdout);
    rows_free(rows);
}

static void print_object(const Step *step, const View *view) {
    Payload object = {0};
    payload_text(&object, "action", span_of(action_names[step->action]));
    payload_text(&object, "name", span_of(step->name));
    if (step->job)
        payload_number(&object, "line", (int64_t)step->job->line);
    payload_text(&object, "user", span_of(account_name(step->uid)));
    payload_text(&object, "cron", span_of(view->cron ? view->cron : "@reboot"));
    if (view->zone)
        payload_text(&object, "tz", span_of(view->zone));
    if (view->next)
        payload_number(&object, "next_us", view->next);
    payload_text(&object, "command", message_text(view->stored, "crontab"));
    if (tq_message_get(view->stored, "input"))
        payload_text(&object, "input", message_text(view->stored, "input"));
    Strings variables = {0};
    for (const TqMessage *item = tq_message_first(view->stored, "env"); item;
         item = tq_message_next(item))
        strings_add(&variables, message_text(item, NULL).bytes);
    payload_strings(&object, "env", &variables);
    char *json = payload_finish(&object);
    text_print_json(span_of(json));
    free(json);
    strings_free(&variables);
}

void plan_print_json(const Plan *plan, TqClient *client) {
    for (const Step *step = plan->steps; step < plan->steps + plan->count; step++) {
        View view = view_of(step, client);
        print_object(step, &view);
        tq_message_free(view.stored);
    }
}
