/* history: the daemon gives each queue's runs, and they are merged here, newest first. */
#include "tqctl/common/survey.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/run.h"
#include "tqctl/output/text.h"

#define DEFAULT_LIMIT 100
#define PAGE_LIMIT 1000

static const Option outcome_option = {"outcome", "OUTCOME",
                                      "Only acked, retried, failed, lapsed or skipped",
                                      .choices = "acked retried failed lapsed skipped"};
static const Option only_failed_option = {"failed", .help = "The same as --outcome failed"};
static const Option only_name_option = {"name", "NAME", .help = "Only the runs of this name"};
static const Option newest_option = {"limit", "N", "Only the N newest (default 100)",
                                     .letter = 'n'};
static const Option since_option = {"since", "TIME",
                                    .help = "All that ended since then, like 22:00 or 12h"};
static const Option full_option = {"full", .help = "Show every field, and the whole result"};

typedef struct History {
    const Arguments *arguments;
    void (*write)(FILE *out, const TqMessage *run, const TqMessage *queue);
    const char *outcome;
    int64_t limit;
    Micros since;
    TqClient *client;
    Queues queues;
    Rows *rows;
} History;

/* A run does not say which queue it is from, so that goes in front of its own members. */
static void write_json(FILE *out, const TqMessage *run, const TqMessage *queue) {
    Span json = message_json(run, NULL);
    fputc('{', out);
    queue_write_identity(out, queue);
    fprintf(out, ",%.*s", (int)json.length - 1, json.bytes + 1);
}

static void gather_queue(History *history, const TqMessage *queue, const char *name) {
    TqRequest *request = request_for_queue_of("history", queue);
    request_set_text(request, "name", name, "the name");
    tq_request_set_string(request, "outcome", history->outcome);
    for (int64_t left = history->limit; left > 0;) {
        int64_t asked = left < PAGE_LIMIT ? left : PAGE_LIMIT;
        tq_request_set_integer(request, "limit", asked);
        TqMessage *page = daemon_call(history->client, request);
        const TqMessage *run = tq_message_first(page, "runs");
        for (; run && message_number(run, "ended_us") >= history->since;
             run = tq_message_next(run), left--)
            history->write(rows_add(history->rows, -message_number(run, "ended_us"), 0), run,
                           queue);
        const char *cursor = tq_message_get_string(page, "cursor", NULL);
        tq_request_set_string(request, "cursor", cursor);
        left = cursor && !run ? left : 0;
        tq_message_free(page);
    }
    tq_request_free(request);
}

static void gather_everywhere(History *history, const char *name) {
    for (size_t i = 0; i < history->queues.count; i++) {
        const TqMessage *queue = history->queues.items[i].figures;
        if (survey_chooses(history->arguments, NULL, queue))
            gather_queue(history, queue, name);
    }
}

static void gather(History *history) {
    const Arguments *arguments = history->arguments;
    const char *first = arguments->operands[0];
    const char *name = arguments->operand_count > 1 ? arguments->operands[1]
                                                    : option_text(arguments, &only_name_option);
    if (!first) {
        gather_everywhere(history, name);
        return;
    }
    TqMessage *queue = queue_identity(first, arguments);
    gather_queue(history, queue, name);
    if (rows_count(history->rows) == 0 && !name && !queues_find(&history->queues, queue))
        gather_everywhere(history, first);
    if (rows_count(history->rows) == 0)
        survey_hint(history->client, first, arguments);
    tq_message_free(queue);
}

static Status run_history(const Arguments *arguments) {
    bool failed = option_among(arguments, OPTIONS(&outcome_option, &only_failed_option)) ==
                  &only_failed_option;
    if (arguments->operand_count > 1 && has_option(arguments, &only_name_option))
        fail(STATUS_USAGE, "give one name");
    bool has_since = has_option(arguments, &since_option);
    History history = {
        .arguments = arguments,
        .write = has_option(arguments, &json_option)   ? write_json
                 : has_option(arguments, &full_option) ? run_write_details
                                                       : run_write_row,
        .outcome = failed ? "failed" : option_text(arguments, &outcome_option),
        .limit = option_number(arguments, &newest_option, has_since ? INT32_MAX : DEFAULT_LIMIT),
        .since = has_since ? option_past_time(arguments, &since_option) : INT64_MIN,
    };
    history.client = daemon_connect(arguments);
    history.queues = survey_queues(history.client);
    history.rows = rows_new();
    gather(&history);

    rows_finish(history.rows, history.limit < INT32_MAX ? history.limit : INT32_MAX);
    if (history.write == run_write_row)
        rows_print_table(history.rows, RUN_HEADINGS, stdout);
    else
        rows_print_each(history.rows, history.write == write_json);
    size_t count = rows_count(history.rows);
    if (wants_confirmation(arguments))
        printf("%s%zu run%s listed.\n", count ? "\n" : "", count, plural(count));
    rows_free(history.rows);
    queues_free(&history.queues);
    tq_close(history.client);
    return STATUS_OK;
}

const Command history_command = {
    .name = "history",
    .aliases = "runs",
    .run = run_history,
    .usage = "[QUEUE] [NAME]",
    .summary = "Show what ran, newest first",
    .details = "Without a queue, it shows all that you may see. A single word is tried as a\n"
               "queue, and then as a name. The table has the last line of each result.\n",
    .examples = "tqctl history --since 22:00\n"
                "tqctl history nightly backup --limit 1 --full\n"
                "tqctl history webhooks --failed --json\n",
    .options = OPTIONS(&only_name_option, &outcome_option, &only_failed_option, &newest_option,
                       &since_option, &full_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .takes_names = true,
    .most_operands = 2,
};
