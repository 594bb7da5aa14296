/* configure, and its shorthands pause and resume. */
#include <poll.h>

#include "tqctl/common/selection.h"
#include "tqctl/common/settings.h"
#include "tqctl/common/survey.h"
#include "tqctl/output/text.h"

#define WAIT_POLL_MS 100

static const Option reset_option = {"reset",
                                    .help = "First restore the defaults; this also resumes"};
static const Option wait_option = {"wait", .help = "Return once the running jobs have finished"};
static const Option force_option = {"force",
                                    .help = "Take a queue's name even if it looks mistyped"};

static Status run_configure(const Arguments *arguments) {
    const char *queue = arguments->operands[0];
    TqRequest *request = request_for_queue("configure", queue, arguments);
    request_set_settings(request, arguments);
    if (has_option(arguments, &reset_option))
        tq_request_set_bool(request, "reset", true);

    TqClient *client = daemon_connect(arguments);
    survey_hint(client, queue, arguments);
    TqMessage *reply = daemon_call(client, request);
    if (has_option(arguments, &json_option))
        text_print_json(message_json(reply, NULL));
    else if (wants_confirmation(arguments))
        settings_print(reply);
    tq_message_free(reply);
    tq_request_free(request);
    tq_close(client);
    return STATUS_OK;
}

const Command configure_command = {
    .name = "configure",
    .aliases = "config",
    .run = run_configure,
    .usage = "QUEUE [OPTION...]",
    .summary = "Show or change the settings of a queue",
    .details = "Limits hold over all workers together. Settings are kept on disk, and those that\n"
               "you do not name stay as they are.\n",
    .examples = "tqctl configure mail\n"
                "tqctl configure mail --concurrency 4 --rate 100/min\n"
                "tqctl configure webhooks --max-attempts 8 --backoff 30s\n",
    .options = OPTIONS(SETTING_OPTIONS, &reset_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 1,
    .most_operands = 1,
};

static void confirm(TqClient *client, const char *queue, bool paused, bool existed,
                    const Arguments *arguments) {
    long long count = survey_count(client, queue, paused ? "leased" : "ready", arguments);
    fputs(paused ? "Paused " : "Resumed ", stdout);
    text_print(stdout, span_of(queue));
    if (!existed)
        fputs(", which has no timers or workers", stdout);
    else if (count > 0 && paused)
        printf("; %lld job%s still running", count, count == 1 ? " is" : "s are");
    else if (count > 0)
        printf("; %lld job%s waiting", count, count == 1 ? " is" : "s are");
    puts(".");
}

static void set_paused(TqClient *client, const char *queue, bool paused, bool existed,
                       const Arguments *arguments) {
    TqRequest *request = request_for_queue("configure", queue, arguments);
    tq_request_set_bool(request, "paused", paused);
    TqMessage *reply = daemon_call(client, request);
    if (has_option(arguments, &json_option))
        text_print_json(message_json(reply, NULL));
    else if (wants_confirmation(arguments))
        confirm(client, queue, paused, existed, arguments);
    tq_message_free(reply);
    tq_request_free(request);
}

/* All names are checked first. A deploy that paused the wrong queue would go on beside its jobs. */
static TqClient *set_all_paused(bool paused, const Arguments *arguments) {
    for (char **queue = arguments->operands; *queue; queue++)
        name_check("a queue's name", *queue);
    TqClient *client = daemon_connect(arguments);
    Queues known = survey_queues(client);
    for (char **queue = arguments->operands; *queue; queue++)
        if (!has_option(arguments, &force_option) && survey_doubts(&known, *queue, arguments))
            fail(STATUS_NOT_FOUND, "nothing was %s; if \"%s\" is right, add --force",
                 paused ? "paused" : "resumed", *queue);
    for (char **queue = arguments->operands; *queue; queue++)
        set_paused(client, *queue, paused,
                   queues_find_owned(&known, span_of(*queue), option_owner(arguments)), arguments);
    queues_free(&known);
    return client;
}

static Status run_pause(const Arguments *arguments) {
    TqClient *client = set_all_paused(true, arguments);
    output_flush();
    for (char **queue = arguments->operands; *queue && has_option(arguments, &wait_option); queue++)
        while (survey_count(client, *queue, "leased", arguments) > 0)
            poll(NULL, 0, WAIT_POLL_MS);
    tq_close(client);
    return STATUS_OK;
}

const Command pause_command = {
    .name = "pause",
    .run = run_pause,
    .usage = "QUEUE...",
    .summary = "Stop giving a queue's jobs to workers",
    .details = "Running jobs finish. Timers go on expiring, and wait for `tqctl resume`, also\n"
               "across a restart.\n",
    .examples = "tqctl pause mail\n"
                "tqctl pause mail webhooks --wait\n",
    .options = OPTIONS(&wait_option, &force_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};

static Status run_resume(const Arguments *arguments) {
    tq_close(set_all_paused(false, arguments));
    return STATUS_OK;
}

const Command resume_command = {
    .name = "resume",
    .aliases = "unpause",
    .run = run_resume,
    .usage = "QUEUE...",
    .summary = "Let a paused queue go on",
    .details = "A repeating timer runs once for all the expiries that it missed.\n",
    .examples = "tqctl resume mail\n",
    .options = OPTIONS(&force_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};
