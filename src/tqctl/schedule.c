#include "base/json_scan.h"
#include "base/json_write.h"
#include "tqctl/clock.h"
#include "tqctl/input.h"
#include "tqctl/progress.h"
#include "tqctl/selection.h"
#include "tqctl/text.h"

/* A file may be larger than a payload by its spacing. The daemon has the exact limit. */
#define PAYLOAD_FILE_LIMIT (1024 * 1024)
/* The most that the daemon takes in one durable batch, as names times payload. */
#define BATCH_PAYLOAD_LIMIT (8 * 1024 * 1024)

/* An option that goes into a field with no more ado. */
typedef struct Field {
    OptionId option;
    const char *name;
} Field;

static const Field duration_fields[] = {
    {OPTION_EVERY, "every"},
    {OPTION_SLACK, "slack"},
    {OPTION_JITTER, "jitter"},
    {OPTION_MAX_LATE, "max_late"},
};

static const Field number_fields[] = {
    {OPTION_COUNT, "count"},
    {OPTION_MAX_ATTEMPTS, "max_attempts"},
};

static void set_times(TqRequest *request, const Arguments *arguments) {
    const char *cron = arguments->values[OPTION_CRON];
    option_among(arguments, WITH(CRON) | WITH(AFTER) | WITH(AT));
    bool repeats = option_among(arguments, WITH(CRON) | WITH(EVERY)) != OPTION_END;
    if (!request_set_first_expiry(request, arguments) && !repeats)
        fail(STATUS_USAGE, "say when: give --after, --at, --every or --cron");
    if (has_option(arguments, OPTION_UNTIL))
        tq_request_set_micros(request, "until", option_time(arguments, OPTION_UNTIL));

    const char *zone = has_option(arguments, OPTION_TZ) ? zone_name(option_zone(arguments)) : NULL;
    if (cron) {
        request_set_text(request, "cron", cron, "--cron");
        tq_request_set_string(request, "tz", zone ? zone : clock_zone_name());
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

    OptionId durable = option_among(arguments, WITH(DURABLE) | WITH(NO_DURABLE));
    if (durable == OPTION_NO_DURABLE ||
        (durable == OPTION_DURABLE &&
         words_contain("false no off 0", span_of(arguments->values[durable]))))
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
    OptionId option = option_among(arguments, WITH(DATA) | WITH(DATA_JSON) | WITH(DATA_FILE) |
                                                  WITH(DATA_JSON_FILE));
    if (option == OPTION_END)
        return 0;
    Span payload = span_of(arguments->values[option]);
    Input file = {0};
    if (option == OPTION_DATA_FILE || option == OPTION_DATA_JSON_FILE) {
        file = input_read(payload.bytes, PAYLOAD_FILE_LIMIT);
        payload = buffer_span(&file.content);
    }
    size_t size = option == OPTION_DATA || option == OPTION_DATA_FILE
                      ? set_text_payload(request, payload, options[option].name)
                      : set_json_payload(request, input_unmarked(payload), options[option].name);
    input_free(&file);
    return size;
}

static void schedule_one(TqClient *client, const TqRequest *request, const Arguments *arguments) {
    TqMessage *reply = daemon_call(client, request);
    Micros due = message_number(reply, "due_us");
    if (has_option(arguments, OPTION_JSON))
        text_print_json(message_json(reply, NULL));
    else if (!has_option(arguments, OPTION_QUIET))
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
        if (has_option(arguments, OPTION_JSON)) {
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

Status run_schedule(const Arguments *arguments) {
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
