/* sleep and tick: one timer that belongs to the connection. */
#include <stdio.h>

#include "tqctl/clock.h"
#include "tqctl/entry.h"
#include "tqctl/progress.h"

#define REDRAW_PERIOD (100 * MILLISECOND)

typedef struct Wait {
    const Arguments *arguments;
    bool prints;
    int64_t remaining;
} Wait;

static void on_expiry(TqClient *client, const TqMessage *event, void *context) {
    (void)client;
    Wait *wait = context;
    if (!span_equal(message_text(event, "event"), SPAN("expired")))
        return;
    wait->remaining--;
    progress_clear();
    if (wait->prints)
        event_print(event, wait->arguments);
}

/* Frees the request. */
static TqClient *start_timer(Wait *wait, TqRequest *schedule) {
    TqClient *client = daemon_connect(wait->arguments);
    tq_on_event(client, on_expiry, wait);
    tq_message_free(daemon_call(client, schedule));
    tq_request_free(schedule);
    return client;
}

static void draw_countdown(Micros length, Micros left) {
    char caption[160];
    left = left > 0 ? left : 0;
    snprintf(caption, sizeof caption, "%s left",
             rough_duration_text((left + SECOND - 1) / SECOND * SECOND).text);
    progress_draw(length > left ? 1 - (double)left / (double)length : 0, caption);
}

Status run_sleep(const Arguments *arguments) {
    bool until = has_option(arguments, OPTION_UNTIL);
    if (until == (arguments->operand_count > 0))
        fail(STATUS_USAGE, "give a duration or --until; usage: tqctl sleep %s",
             arguments->command->usage);
    Micros (*read_clock)(void) = until ? clock_wall : clock_elapsed;
    Micros time = until ? option_time(arguments, OPTION_UNTIL) : operands_duration(arguments);
    Micros start = read_clock();
    Micros end = until ? time : start + time;

    TqRequest *schedule = must(tq_request_new("schedule"));
    tq_request_set_micros(schedule, until ? "at" : "after", time);
    Wait wait = {arguments, .prints = has_option(arguments, OPTION_JSON), .remaining = 1};
    TqClient *client = start_timer(&wait, schedule);
    bool draws = !has_option(arguments, OPTION_QUIET) && progress_is_wanted();
    while (wait.remaining > 0) {
        if (draws)
            draw_countdown(end - start, end - read_clock());
        daemon_check(client, tq_dispatch(client, draws ? REDRAW_PERIOD : TQ_FOREVER));
    }
    tq_close(client);
    return STATUS_OK;
}

Status run_tick(const Arguments *arguments) {
    Wait wait = {arguments, .prints = true,
                 .remaining = option_number(arguments, OPTION_COUNT, INT64_MAX)};
    TqRequest *schedule = must(tq_request_new("schedule"));
    tq_request_set_micros(schedule, "every", operands_duration(arguments));
    if (has_option(arguments, OPTION_COUNT))
        tq_request_set_integer(schedule, "count", wait.remaining);
    TqClient *client = start_timer(&wait, schedule);
    while (wait.remaining > 0) {
        daemon_check(client, tq_dispatch(client, TQ_FOREVER));
        output_flush();
    }
    tq_close(client);
    return STATUS_OK;
}
