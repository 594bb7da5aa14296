/* sleep and tick: one timer that belongs to the connection. */
#include <stdio.h>

#include "tqctl/common/daemon.h"
#include "tqctl/output/event.h"
#include "tqctl/output/progress.h"
#include "tqctl/output/times.h"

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
        event_write(stdout, event, has_option(wait->arguments, &json_option));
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

static Status run_sleep(const Arguments *arguments) {
    bool until = has_option(arguments, &until_option);
    if (until == (arguments->operand_count > 0))
        fail(STATUS_USAGE, "give a duration or --until; usage: tqctl sleep %s",
             arguments->command->usage);
    Micros (*read_clock)(void) = until ? clock_wall : clock_elapsed;
    Micros time = until ? option_deadline(arguments, &until_option) : operands_duration(arguments);
    Micros start = read_clock();
    Micros end = until ? time : start + time;

    TqRequest *schedule = must(tq_request_new("schedule"));
    if (until)
        request_set_time(schedule, "at", time);
    else
        tq_request_set_micros(schedule, "after", time);
    Wait wait = {arguments, .prints = has_option(arguments, &json_option), .remaining = 1};
    TqClient *client = start_timer(&wait, schedule);
    bool draws = !has_option(arguments, &quiet_option) && progress_is_wanted();
    while (wait.remaining > 0) {
        if (draws)
            draw_countdown(end - start, end - read_clock());
        daemon_check(client, tq_dispatch(client, draws ? REDRAW_PERIOD : TQ_FOREVER));
    }
    tq_close(client);
    return STATUS_OK;
}

const Command sleep_command = {
    .name = "sleep",
    .run = run_sleep,
    .usage = "DURATION | --until TIME",
    .summary = "Wait for a while, or until a time",
    .details = "Time that the machine spends suspended counts.\n",
    .examples = "tqctl sleep 1h30m\n"
                "tqctl sleep --until 'tomorrow 9:00'\n",
    .options = OPTIONS(&until_option, &tz_option),
    .most_operands = ANY_NUMBER,
};

static Status run_tick(const Arguments *arguments) {
    Wait wait = {arguments, .prints = true,
                 .remaining = option_number(arguments, &count_option, INT64_MAX)};
    TqRequest *schedule = must(tq_request_new("schedule"));
    tq_request_set_micros(schedule, "every", operands_duration(arguments));
    if (has_option(arguments, &count_option))
        tq_request_set_integer(schedule, "count", wait.remaining);
    TqClient *client = start_timer(&wait, schedule);
    while (wait.remaining > 0) {
        daemon_check(client, tq_dispatch(client, TQ_FOREVER));
        output_flush();
    }
    tq_close(client);
    return STATUS_OK;
}

const Command tick_command = {
    .name = "tick",
    .run = run_tick,
    .usage = "PERIOD",
    .summary = "Print a line each period, without drift",
    .details = "If the reader falls behind, one line stands for the ticks that it missed.\n",
    .examples = "tqctl tick 250ms --count 4\n"
                "tqctl tick 1min | while read -r _; do df /; done\n",
    .options = OPTIONS(&count_option),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};
