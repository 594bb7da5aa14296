#include "base/json_scan.h"
#include "base/json_write.h"
#include "base/limits.h"
#include "tqctl/common/input.h"
#include "tqctl/common/scheduling.h"
#include "tqctl/common/selection.h"
#include "tqctl/output/progress.h"
#include "tqctl/output/text.h"

/* A file may be larger than a payload by its spacing. The daemon has the exact limit. */
#define PAYLOAD_FILE_LIMIT (1024 * 1024)
/* Changes that are not yet on disk count against the quota, so only about this much goes ahead. */
#define BYTES_AHEAD (2 * 1024 * 1024)
#define BYTES_OF_A_TIMER 100

/* Both return the size of the payload as JSON. */
static size_t set_json_payload(TqRequest *request, Span json, const char *option) {
    const char *fault = json_scan_value(json, &(JsonMember){0});
    if (fault)
        fail(STATUS_USAGE, "--%s is not valid JSON: %s; for plain text, use --data", option, fault);
    tq_request_set_json(request, "data", json.bytes, json.length);
    return json.length;
}

static size_t set_text_payload(TqRequest *request, Span text, const char *option) {
    if (!text_is_utf8(text))
        fail(STATUS_USAGE, "--%s is not UTF-8 text; encode other bytes, as with base64", option);
    Buffer json = {0};
    json_write_string(&json, text);
    must(json.failed ? NULL : json.memory);
    size_t size = set_json_payload(request, buffer_span(&json), option);
    buffer_free(&json);
    return size;
}

static size_t set_payload(TqRequest *request, const Arguments *arguments) {
    const Option *option =
        option_among(arguments, OPTIONS(&data_option, &data_json_option, &data_file_option,
                                        &data_json_file_option));
    if (option == NULL)
        return 0;
    Span payload = span_of(option_text(arguments, option));
    Input file = {0};
    if (option == &data_file_option || option == &data_json_file_option) {
        file = input_read(payload.bytes, PAYLOAD_FILE_LIMIT);
        payload = buffer_span(&file.content);
    }
    size_t size = option == &data_option || option == &data_file_option
                      ? set_text_payload(request, payload, option->name)
                      : set_json_payload(request, input_unmarked(payload), option->name);
    input_free(&file);
    return size;
}

static size_t count_items(const TqMessage *reply, const char *field) {
    size_t count = 0;
    for (const TqMessage *item = tq_message_first(reply, field); item; item = tq_message_next(item))
        count++;
    return count;
}

/* Batches are sent ahead of their replies, so that several share one wait for the disk. */
typedef struct Batches {
    const Selection *selection;
    const Arguments *arguments;
    size_t scheduled; /* with those that were kept or updated */
    size_t kept;
    size_t updated;
    TqMessage *refusal; /* the first */
    size_t before_refusal;
} Batches;

static void count_batch(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    Batches *batches = context;
    if (tq_message_get_error(reply)) {
        if (!batches->refusal) {
            batches->refusal = must(tq_message_copy(reply));
            batches->before_refusal = batches->scheduled;
        }
        return;
    }
    batches->scheduled += count_items(reply, "ids");
    batches->kept += count_items(reply, "kept");
    batches->updated += count_items(reply, "updated");
    if (has_option(batches->arguments, &json_option)) {
        progress_clear();
        text_print_json(message_json(reply, NULL));
    }
    progress_count("Scheduled", batches->scheduled, batches->selection->name_count);
}

/* A batch that was already on its way behind a refused one may have been taken. */
static void report_refusal(const Batches *batches) {
    size_t later = batches->scheduled - batches->before_refusal;
    if (later > 0)
        notice("only the first %zu names were scheduled, and %zu later ones",
               batches->before_refusal, later);
    else if (batches->scheduled > 0)
        notice("only the first %zu names were scheduled", batches->scheduled);
    daemon_check_reply(batches->refusal);
}

static void confirm_batches(const Batches *batches) {
    size_t added = batches->scheduled - batches->kept - batches->updated;
    printf("Scheduled %zu timer%s", added, plural(added));
    if (batches->updated)
        printf(", %supdated %zu", batches->kept ? "" : "and ", batches->updated);
    if (batches->kept)
        printf(", and kept %zu", batches->kept);
    puts(".");
}

static void schedule_many(TqClient *client, TqRequest *request, const Selection *selection,
                          size_t payload_size, const Arguments *arguments) {
    size_t limit = BATCH_LIMIT;
    while (limit > 2 && limit * payload_size > LARGEST_DURABLE_BATCH_DATA)
        limit /= 2;
    size_t ahead = BYTES_AHEAD / (limit * (payload_size + BYTES_OF_A_TIMER));
    Batches batches = {.selection = selection, .arguments = arguments};
    int result = 0;
    for (size_t sent = 0, count; result >= 0 && !batches.refusal &&
                                 (count = selection_fill_batch(selection, sent, limit, request));
         sent += count) {
        result = tq_send(client, request, count_batch, &batches);
        /* The first goes alone, as a fault in the options would be in them all. */
        result = result < 0 ? result : tq_drain(client, sent > 0 ? ahead : 0);
    }
    int drained = tq_drain(client, 0);
    progress_clear();
    if (batches.refusal)
        report_refusal(&batches);
    daemon_check(client, result < 0 ? result : drained);
    if (wants_confirmation(arguments))
        confirm_batches(&batches);
}

static Status run_schedule(const Arguments *arguments) {
    TqRequest *request = request_for_queue("schedule", arguments->operands[0], arguments);
    request_set_schedule(request, arguments);
    size_t payload_size = set_payload(request, arguments);
    Selection selection = selection_read(arguments);

    if (has_option(arguments, &unique_option) && !selection.itemised)
        fail(STATUS_USAGE, "--unique needs a name");

    TqClient *client = daemon_connect(arguments);
    if (selection.itemised && selection.name_count != 1) {
        schedule_many(client, request, &selection, payload_size, arguments);
    } else {
        selection_fill_batch(&selection, 0, 1, request);
        schedule_one(client, request, arguments);
    }
    tq_close(client);
    selection_free(&selection);
    tq_request_free(request);
    return STATUS_OK;
}

const Command schedule_command = {
    .name = "schedule",
    .aliases = "add",
    .run = run_schedule,
    .usage = "QUEUE [NAME...] OPTION...",
    .summary = "Set a timer in a queue",
    .details = "Give --after, --at, --every or --cron. The timer is on disk when this returns,\n"
               "and its expiry waits for `tqctl work` or another subscriber. Scheduling a\n"
               "name again replaces its timer, or edits it if both repeat. Several names make\n"
               "one timer each. Put names before the options, and quote values with spaces.\n",
    .examples = "tqctl schedule mail --after 15min --data 'remind Ada'\n"
                "tqctl schedule mail --at 'tomorrow 9:00' --data-json '{\"to\":7}'\n"
                "tqctl schedule orders order:7 --after 0 --unique 1d\n"
                "tqctl schedule jobs --name backup --cron '30 2 * * *' --tz Europe/Berlin\n",
    .options =
        OPTIONS(FIRST_EXPIRY_OPTIONS, &every_option, &cron_option, &until_option, &count_option,
                &name_option, &names_option, IF_EXISTS_OPTIONS, PAYLOAD_OPTIONS, &slack_option,
                &jitter_option, &max_late_option, &max_attempts_option, &unique_option,
                &durable_option, &no_durable_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .takes_names = true,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};
