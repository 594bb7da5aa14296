#include "base/json_scan.h"
#include "base/json_write.h"
#include "tqctl/common/input.h"
#include "tqctl/common/selection.h"
#include "tqctl/output/progress.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

/* A file may be larger than a payload by its spacing. The daemon has the exact limit. */
#define PAYLOAD_FILE_LIMIT (1024 * 1024)
/* The most that the daemon takes in one durable batch, as names times payload. */
#define BATCH_PAYLOAD_LIMIT (8 * 1024 * 1024)

/* An option that goes into a field with no more ado. */
typedef struct Field {
    const Option *option;
    const char *name;
} Field;

static const Field duration_fields[] = {
    {&every_option, "every"},
    {&slack_option, "slack"},
    {&jitter_option, "jitter"},
    {&max_late_option, "max_late"},
};

static const Field number_fields[] = {
    {&count_option, "count"},
    {&max_attempts_option, "max_attempts"},
};

static void set_times(TqRequest *request, const Arguments *arguments) {
    const char *cron = option_text(arguments, &cron_option);
    option_among(arguments, OPTIONS(&cron_option, &after_option, &at_option));
    bool repeats = option_among(arguments, OPTIONS(&cron_option, &every_option)) != NULL;
    if (!request_set_first_expiry(request, arguments) && !repeats)
        fail(STATUS_USAGE, "say when: give --after, --at, --every or --cron");
    if (has_option(arguments, &until_option))
        tq_request_set_micros(request, "until", option_time(arguments, &until_option));

    const char *zone = has_option(arguments, &tz_option) ? zone_name(option_zone(arguments)) : NULL;
    if (cron) {
        request_set_text(request, "cron", cron, "--cron");
        tq_request_set_string(request, "tz", zone ? zone : caller_zone_name());
    }
}

static void set_options(TqRequest *request, const Arguments *arguments) {
    for (const Field *field = duration_fields; field < END_OF(duration_fields); field++)
        if (has_option(arguments, field->option))
            tq_request_set_micros(request, field->name,
                                  option_duration(arguments, field->option, 0));
    for (const Field *field = number_fields; field < END_OF(number_fields); field++)
        if (has_option(arguments, field->option))
            tq_request_set_integer(request, field->name,
                                   option_number(arguments, field->option, 0));
    request_set_if_exists(request, arguments);

    const Option *durable = option_among(arguments, OPTIONS(&durable_option, &no_durable_option));
    if (durable == &no_durable_option ||
        (durable == &durable_option &&
         words_contain("false no off 0", span_of(option_text(arguments, durable)))))
        tq_request_set_bool(request, "durable", false);
}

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

static void schedule_one(TqClient *client, const TqRequest *request, const Arguments *arguments) {
    TqMessage *reply = daemon_call(client, request);
    Micros due = message_number(reply, "due_us");
    if (has_option(arguments, &json_option))
        text_print_json(message_json(reply, NULL));
    else if (!has_option(arguments, &quiet_option))
        printf("%s timer %lld for %s (%s)%s.\n",
               tq_message_get_bool(reply, "kept") ? "Kept" : "Scheduled",
               message_number(reply, "id"), time_text(due).text,
               due > clock_wall() ? relative_text(due, clock_wall()).text : "due now",
               tq_message_get_bool(reply, "replaced") ? "; it replaced one of that name" : "");
    tq_message_free(reply);
}

static void schedule_many(TqClient *client, TqRequest *request, const Selection *selection,
                          size_t payload_size, const Arguments *arguments) {
    size_t limit = BATCH_LIMIT;
    while (limit > 2 && limit * payload_size > BATCH_PAYLOAD_LIMIT)
        limit /= 2;
    size_t done = 0, kept = 0;
    for (size_t count; (count = selection_fill_batch(selection, done, limit, request));) {
        TqMessage *reply = NULL;
        int result = tq_call(client, request, &reply);
        if (result < 0 && done > 0)
            notice("only the first %zu names were scheduled", done);
        daemon_check_reply(reply);
        daemon_check(client, result);
        for (const TqMessage *item = tq_message_first(reply, "kept"); item;
             item = tq_message_next(item))
            kept++;
        if (has_option(arguments, &json_option)) {
            progress_clear();
            text_print_json(message_json(reply, NULL));
        }
        tq_message_free(reply);
        done += count;
        progress_count("Scheduled", done, selection->name_count);
    }
    progress_clear();
    if (!wants_confirmation(arguments))
        return;
    printf("Scheduled %zu timer%s", done - kept, plural(done - kept));
    if (kept)
        printf(", and kept %zu", kept);
    puts(".");
}

static Status run_schedule(const Arguments *arguments) {
    TqRequest *request = request_for_queue("schedule", arguments->operands[0], arguments);
    set_times(request, arguments);
    set_options(request, arguments);
    size_t payload_size = set_payload(request, arguments);
    Selection selection = selection_read(arguments);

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
               "name again replaces its timer. Several names make one timer each.\n",
    .examples = "tqctl schedule mail --after 15min --data 'remind Ada'\n"
                "tqctl schedule mail --at 'tomorrow 9:00' --data-json '{\"to\":7}'\n"
                "tqctl schedule jobs --name backup --cron '30 2 * * *' --tz Europe/Berlin\n",
    .options = OPTIONS(FIRST_EXPIRY_OPTIONS, &every_option, &cron_option, &until_option,
                       &count_option, &name_option, &names_option, IF_EXISTS_OPTIONS,
                       PAYLOAD_OPTIONS, &slack_option, &jitter_option, &max_late_option,
                       &max_attempts_option, &durable_option, &no_durable_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};
