#include "tqctl/common/settings.h"

#include <ctype.h>
#include <stdlib.h>

#include "calendar/duration.h"
#include "tqctl/output/details.h"

const Option concurrency_option = {"concurrency", "N",
                                   .help = "At most N jobs at once; 0 is no limit"};
const Option rate_option = {"rate", "RATE",
                            .help = "At most so many starts, like 10/min; 0 is no limit"};
const Option per_option = {"per", "DURATION",
                           .help = "The stretch that --rate counts in (default 1s)"};
const Option backoff_option = {"backoff", "DURATION",
                               .help = "The first wait before a retry (default 1s)"};
const Option max_backoff_option = {"max-backoff", "DURATION",
                                   .help = "The longest such wait (default 1h)"};
const Option history_option = {"history", "N", .help = "Remember N runs (default 100)"};

typedef struct Setting {
    const char *field; /* of the request */
    const Option *option;
    Detail reported;
} Setting;

static const Setting settings[] = {
    {"paused", NULL, {"paused", "Paused", DETAIL_PLAIN}},
    {"concurrency", &concurrency_option, {"concurrency", "Concurrency", DETAIL_PLAIN}},
    {"rate", &rate_option, {"rate", "Rate", DETAIL_PLAIN}},
    {"per", &per_option, {"per_us", "Per", DETAIL_DURATION}},
    {"max_attempts", &max_attempts_option, {"max_attempts", "Max attempts", DETAIL_PLAIN}},
    {"backoff", &backoff_option, {"backoff_us", "Backoff", DETAIL_DURATION}},
    {"max_backoff", &max_backoff_option, {"max_backoff_us", "Max backoff", DETAIL_DURATION}},
    {"history", &history_option, {"history", "History", DETAIL_PLAIN}},
};

static int64_t count_of(const Option *option, const char *text) {
    int64_t number;
    if (!number_parse(text, &number))
        fail(STATUS_USAGE, "--%s must be a whole number from 0, not \"%s\"", option->name, text);
    return number;
}

/* "10", "10/min" or "10/30s". */
static void set_rate(TqRequest *request, const Arguments *arguments) {
    char *count = must(strdup(option_text(arguments, &rate_option)));
    char *slash = strchr(count, '/');
    if (slash) {
        if (has_option(arguments, &per_option))
            fail(STATUS_USAGE, "--rate %s has its own stretch, so leave out --per", count);
        char text[64];
        Micros per;
        Problem problem;
        snprintf(text, sizeof text, "%s%s", isalpha((unsigned char)slash[1]) ? "1" : "", slash + 1);
        if (!duration_parse(span_of(text), &per, &problem))
            fail(STATUS_USAGE, "--rate: %s", problem.text);
        tq_request_set_micros(request, "per", per);
        *slash = '\0';
    }
    int64_t rate;
    if (!number_parse(count, &rate))
        fail(STATUS_USAGE,
             "--rate must be a whole number from 0, as in 10, 100/min or 1/2s, not \"%s\"", count);
    tq_request_set_integer(request, "rate", rate);
    free(count);
}

void request_set_settings(TqRequest *request, const Arguments *arguments) {
    for (const Setting *setting = settings; setting < END_OF(settings); setting++) {
        const Option *option = setting->option;
        if (!option || !has_option(arguments, option))
            continue;
        if (option == &rate_option)
            set_rate(request, arguments);
        else if (setting->reported.kind == DETAIL_DURATION)
            tq_request_set_micros(request, setting->field, option_duration(arguments, option, 0));
        else
            tq_request_set_integer(request, setting->field,
                                   count_of(option, option_text(arguments, option)));
    }
}

const char *request_copy_settings(TqRequest *request, const TqMessage *exported) {
    for (const TqMessage *member = tq_message_first(exported, NULL); member;
         member = tq_message_next(member)) {
        const char *key = tq_message_get_key(member);
        const Setting *setting = settings;
        while (setting < END_OF(settings) && strcmp(setting->reported.field, key) != 0)
            setting++;
        if (setting == END_OF(settings))
            return key;
        Span json = message_json(member, NULL);
        Micros length = tq_message_get_integer(member, NULL, -1);
        if (setting->reported.kind != DETAIL_DURATION)
            tq_request_set_json(request, setting->field, json.bytes, json.length);
        else if (length >= 0)
            tq_request_set_micros(request, setting->field, length);
        else
            return key;
    }
    return NULL;
}

void settings_print(const TqMessage *reply) {
    for (const Setting *setting = settings; setting < END_OF(settings); setting++)
        details_write(stdout, (Detail[]){setting->reported, {0}}, reply, 0);
}
