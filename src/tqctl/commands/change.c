/* cancel, reschedule and trigger, which choose their timers alike. */
#include "tqctl/common/selection.h"
#include "tqctl/common/survey.h"
#include "tqctl/output/progress.h"
#include "tqctl/output/text.h"

#define BATCHES_AHEAD 16

typedef struct Change {
    const char *op;
    const char *counter; /* the field of the reply that counts timers */
    const char *verb;
    bool takes_any_filter; /* also "prefix" and "all" */
    bool one_by_one;       /* it has neither batches nor filters */
    bool takes_failing;    /* --failed also means the repeating timers whose latest expiry failed */
    long long count;
    long long in_flight;
} Change;

static void count_reply(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    Change *change = context;
    daemon_check_reply(reply);
    change->count += message_number(reply, change->counter);
    change->in_flight += message_number(reply, "in_flight");
}

/* Requests are sent ahead of their replies, so that many share one wait for the disk. */
static void send_change(Change *change, TqClient *client, const TqRequest *request) {
    daemon_check(client, tq_send(client, request, count_reply, change));
    daemon_check(client, tq_drain(client, change->one_by_one ? BATCH_LIMIT : BATCHES_AHEAD));
}

static void send_batches(Change *change, TqClient *client, TqRequest *request,
                         const Selection *selection) {
    size_t done = 0, limit = change->one_by_one ? 1 : BATCH_LIMIT;
    for (size_t count; (count = selection_fill_batch(selection, done, limit, request));) {
        send_change(change, client, request);
        done += count;
        progress_count(change->verb, done, selection->name_count + selection->id_count);
    }
    progress_clear();
}

/* Says whether the request could take the whole selection as one filter. */
static bool set_filter(const Change *change, TqRequest *request, const Selection *selection) {
    if (change->one_by_one || selection->itemised || (selection->state && selection->prefix))
        return false;
    if (selection->state) {
        if (strcmp(selection->state, "failed") != 0)
            return false;
        tq_request_set_string(request, "state", selection->state);
        return true;
    }
    if (!change->takes_any_filter)
        return false;
    if (selection->prefix)
        request_set_text(request, "prefix", selection->prefix, "--prefix");
    else
        tq_request_set_bool(request, "all", true);
    return true;
}

static int collect_id(const TqMessage *entry, void *selection) {
    selection_add_id(selection, message_number(entry, "id"));
    return 0;
}

static void print_outcome(const Change *change, const Arguments *arguments) {
    if (has_option(arguments, &json_option)) {
        printf("{\"ok\":true,\"%s\":%lld", change->counter, change->count);
        if (change->in_flight)
            printf(",\"in_flight\":%lld", change->in_flight);
        puts("}");
    } else if (wants_confirmation(arguments)) {
        printf("%s %lld timer%s", change->verb, change->count, plural(change->count));
        if (change->in_flight)
            printf("; %lld had already reached a subscriber", change->in_flight);
        puts(".");
    }
}

static void point_to_trigger(TqClient *client, const Arguments *arguments) {
    long long failing = survey_count(client, arguments->operands[0], "failing", arguments);
    if (failing > 0)
        notice("--failed left out %lld failing repeating timer%s; `tqctl trigger --failed` runs "
               "those again",
               failing, plural(failing));
}

static void explain_unmatched_name(const char *name) {
    if (number_parse(name, &(int64_t){0}))
        notice("%s was read as a name; for an id, use --id", name);
    else if (strchr(name, '*'))
        notice("\"%s\" was read as a name, not a pattern; use --prefix or --all", name);
}

/* Returns false if timers were asked for one by one and none was changed. */
static bool apply(Change *change, TqRequest *request, const Arguments *arguments) {
    Selection selection = selection_read(arguments);
    bool filtered = selection.prefix || selection.state;
    if (!selection.itemised && !filtered && !selection.all)
        fail(STATUS_USAGE, "say which timers to %s: give a name, --id, --prefix, --failed or --all",
             change->op);
    bool wants_failed = has_option(arguments, &failed_option);
    selection.adds_failing = wants_failed && change->takes_failing;

    TqClient *client = daemon_connect(arguments);
    if (selection.itemised && !filtered) {
        send_batches(change, client, request, &selection);
    } else if (set_filter(change, request, &selection)) {
        send_change(change, client, request);
    } else {
        Selection found = {0};
        selection_walk(&selection, client, arguments->operands[0], arguments, false, collect_id,
                       &found);
        send_batches(change, client, request, &found);
        selection_free(&found);
    }
    daemon_check(client, tq_drain(client, 0));
    if (change->count == 0)
        survey_hint(client, arguments->operands[0], arguments);
    if (wants_failed && !change->takes_failing && wants_confirmation(arguments))
        point_to_trigger(client, arguments);
    tq_close(client);
    tq_request_free(request);

    print_outcome(change, arguments);
    output_flush();
    if (change->count == 0 && arguments->operand_count == 2)
        explain_unmatched_name(arguments->operands[1]);
    bool found_any = change->count > 0 || selection.name_count + selection.id_count == 0;
    selection_free(&selection);
    return found_any;
}

static Status run_cancel(const Arguments *arguments) {
    Change change = {"cancel", "cancelled", "Cancelled", .takes_any_filter = true};
    apply(&change, request_for_queue(change.op, arguments->operands[0], arguments), arguments);
    return STATUS_OK;
}

const Command cancel_command = {
    .name = "cancel",
    .aliases = "rm",
    .run = run_cancel,
    .usage = "QUEUE [NAME...]",
    .summary = "End timers",
    .details = "Say which by name or with the options. A timer that is gone is no error.\n",
    .examples = "tqctl cancel jobs backup\n"
                "tqctl cancel sessions --prefix user:7:\n"
                "tqctl cancel mail --failed\n",
    .options = OPTIONS(FILTER_OPTIONS, &names_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .takes_names = true,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};

static Status run_reschedule(const Arguments *arguments) {
    Change change = {"reschedule", "rescheduled", "Rescheduled", .takes_any_filter = false};
    TqRequest *request = request_for_queue(change.op, arguments->operands[0], arguments);
    if (!request_set_first_expiry(request, arguments))
        fail(STATUS_USAGE, "say when: give --after or --at");
    if (!apply(&change, request, arguments))
        fail(STATUS_NOT_FOUND, "no such timer has an expiry ahead in \"%s\"",
             arguments->operands[0]);
    return STATUS_OK;
}

const Command reschedule_command = {
    .name = "reschedule",
    .run = run_reschedule,
    .usage = "QUEUE [NAME...] OPTION...",
    .summary = "Move the next expiry of timers",
    .details = "Give --after or --at. A timer keeps its id, payload and options, and a failed\n"
               "one starts its attempts anew. An --every timer counts on from the new time; to\n"
               "run it once now and leave its schedule alone, use `tqctl trigger`.\n",
    .examples = "tqctl reschedule jobs backup --at 14:30\n"
                "tqctl reschedule mail --failed --after 0\n",
    .options = OPTIONS(FIRST_EXPIRY_OPTIONS, FILTER_OPTIONS, &names_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .takes_names = true,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};

static Status run_trigger(const Arguments *arguments) {
    Change change = {"trigger", "triggered", "Triggered", .one_by_one = true,
                     .takes_failing = true};
    if (!apply(&change, request_for_queue(change.op, arguments->operands[0], arguments), arguments))
        fail(STATUS_NOT_FOUND, "no such timer waits in \"%s\"; it may be due or running already",
             arguments->operands[0]);
    return STATUS_OK;
}

const Command trigger_command = {
    .name = "trigger",
    .run = run_trigger,
    .usage = "QUEUE [NAME...]",
    .summary = "Make timers expire now",
    .details = "For a repeating timer this is an extra run, and its schedule stays as it is.\n",
    .examples = "tqctl trigger nightly backup\n"
                "tqctl trigger nightly --failed\n"
                "tqctl trigger reports --prefix weekly:\n",
    .options = OPTIONS(FILTER_OPTIONS, &names_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .takes_names = true,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};
