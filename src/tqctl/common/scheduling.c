#include "tqctl/common/scheduling.h"

#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

/* An option that goes into a field with no more ado. */
typedef struct Field {
    const Option *option;
    const char *name;
} Field;

static const Field duration_fields[] = {
    {&every_option, "every"},       {&slack_option, "slack"},   {&jitter_option, "jitter"},
    {&max_late_option, "max_late"}, {&unique_option, "unique"},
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
        request_set_time(request, "until", option_time(arguments, &until_option));

    const Zone *zone = option_cron_zone(arguments, cron);
    if (cron) {
        request_set_text(request, "cron", cron, "--cron");
        tq_request_set_string(request, "tz", zone ? zone_name(zone) : caller_zone_name());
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

void request_set_schedule(TqRequest *request, const Arguments *arguments) {
    set_times(request, arguments);
    set_options(request, arguments);
}

/* In the zone that the caller named, so that they recognise the time that they typed. */
static void print_time(Micros time, const Arguments *arguments) {
    const Zone *zone = option_cron_zone(arguments, option_text(arguments, &cron_option));
    fputs(zoned_time_text(time, zone ? zone : caller_zone(NULL)).text, stdout);
    if (zone)
        printf(" %s", zone_name(zone));
}

static void confirm(const TqMessage *reply, const Arguments *arguments) {
    Micros due = message_number(reply, "due_us"), now = clock_wall();
    bool kept = tq_message_get_bool(reply, "kept");
    if (kept && has_option(arguments, &unique_option)) {
        printf("Kept timer %lld: a job of that name is set, or was done lately.\n",
               message_number(reply, "id"));
        return;
    }
    printf("%s timer %lld for ",
           kept                                    ? "Kept"
           : tq_message_get_bool(reply, "updated") ? "Updated"
                                                   : "Scheduled",
           message_number(reply, "id"));
    print_time(due, arguments);
    printf(" (%s)%s.\n", due > now || due < now - SECOND ? relative_text(due, now).text : "due now",
           tq_message_get_bool(reply, "replaced") ? "; it replaced one of that name" : "");
}

void schedule_one(TqClient *client, const TqRequest *request, const Arguments *arguments) {
    TqMessage *reply = daemon_call(client, request);
    if (has_option(arguments, &json_option))
        text_print_json(message_json(reply, NULL));
    else if (wants_confirmation(arguments))
        confirm(reply, arguments);
    tq_message_free(reply);
}
