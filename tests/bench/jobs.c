/* What the features of queues cost: unique names, settings, and the ways to settle a job.
 */
#include <stdio.h>

#include "bench.h"
#include "client.h"
#include "cycle.h"
#include "results.h"
#include "sections.h"

/* Both kinds of run do the same work first, but only `unique` leaves the names remembered. */
static void schedule_after_acks(Role role, bool unique) {
    Shape shape = {.deadlines = NOW, .queues = 1, .unique = unique};
    Client client = client_start(&tqd_form, shape, settings.timers);
    client_load(&client, settings.timers);
    cycle_consume(&client, settings.timers);
    client.context.shape.deadlines = RANDOM;
    client.context.shape.first_name = settings.timers;
    size_t count = timers_over(4);
    double seconds = client_run(&client, SCHEDULE, count, (Pace)ONE_A_LINE);
    record(row_for(SECONDS, (Target){TIMES_AT_MOST, 1.5},
                   "a schedule with `unique`, %s names remembered", spoken(settings.timers)),
           role, unique ? "tqd" : "a plain schedule", seconds / count);
    client_stop(&client);
}

SECTION(unique, .place = 60, .flags = INTERNAL, .title = "Unique jobs") {
    for (size_t i = 0; i < 2; i++)
        schedule_after_acks(turn(i, 2) ? SUBJECT : BASELINE, turn(i, 2));
}

/* `offers` are due in each second, and each of them needs one wake-up. */
static void hold_back(const char *label, const char *setting, unsigned offers) {
    Client client =
        client_start(&tqd_form, (Shape){.deadlines = NOW, .queues = 1}, settings.timers);
    Link *link = &client.lanes->link;
    link_send(link, "{\"op\":\"configure\",\"queue\":\"q0\",%s}\n", setting);
    link_expect(link, TQD_OK);
    client_load(&client, settings.timers);
    link_send(link, "{\"op\":\"subscribe\",\"queue\":\"q0\",\"prefetch\":1000}\n");
    link_expect(link, TQD_OK);
    process_await_rest(client.server->pid);
    sleep_for(1);
    double before = process_usage(client.server->pid).switches;
    sleep_for(2);
    record(row_for(EVENTS, (Target){AT_MOST, 2 * offers}, "wake-ups in 2 s, %s ready timers, %s",
                   spoken(settings.timers), label),
           SUBJECT, "tqd", process_usage(client.server->pid).switches - before);
    client_stop(&client);
}

SECTION(held_back, .place = 61, .flags = INTERNAL | ONCE, .title = "A queue that is held back") {
    hold_back("paused", "\"paused\":true", 0);
    hold_back("one offer a second", "\"rate\":1", 1);
}

typedef struct Settling {
    const char *label;
    const char *op;
    const char *counted; /* the member of its reply */
    const char *members; /* of the request, after the receipt */
    size_t result;       /* bytes */
    const char *setting;
    bool is_observed;
} Settling;

#define ACK .op = "ack", .counted = "acked"

static const Settling settlings[] = {
    {"`ack`", ACK},
    {"`ack`, no history", ACK, .setting = "\"history\":0"},
    {"`ack`, a history of 10,000", ACK, .setting = "\"history\":10000"},
    {"`ack`, limits on concurrency and rate", ACK,
     .setting = "\"concurrency\":1000,\"rate\":1000000"},
    {"`ack`, with an observer that never reads", ACK, .is_observed = true},
    {"`ack` with a 100-byte `result`", ACK, .result = 100},
    {"`ack` with a 4,000-byte `result`", ACK, .result = 4000},
    {"`ack` with `then`", ACK, .members = ",\"then\":[{\"queue\":\"next\",\"after\":3600}]"},
    {"`retry`", "retry", "retried", .members = ",\"after\":3600,\"reason\":\"busy\""},
    {"`release`", "release", "released", .members = ",\"after\":3600"},
    {"`fail`", "fail", "failed", .members = ",\"reason\":\"broken\""},
};

static void record_work(const char *label, size_t count, double seconds, double cpu) {
    Row *row = row_for(SECONDS, (Target){0}, "%s", label);
    record(row, SUBJECT, "tqd", seconds / count);
    record(row, DETAIL, "CPU", cpu / count);
}

static void prepare_queue(Server *server, const Settling *settling) {
    if (settling->setting)
        link_send(&server->control, "{\"op\":\"configure\",\"queue\":\"q0\",%s}\n",
                  settling->setting);
    else if (settling->is_observed)
        link_send(&server->control, "{\"op\":\"observe\",\"queue\":\"q0\"}\n");
    else
        return;
    link_expect(&server->control, TQD_OK);
}

static void time_settling(const Settling *settling) {
    size_t count = timers_over(20);
    Client client =
        client_start(&tqd_form, (Shape){.deadlines = NOW, .queues = 1, .durable = true}, count);
    client_load(&client, count);
    prepare_queue(client.server, settling);
    char start[64], settled[64];
    snprintf(start, sizeof start, "{\"op\":\"%s\",\"receipt\":", settling->op);
    snprintf(settled, sizeof settled, TQD_OK ",\"%s\":1", settling->counted);
    Buffer end = {0};
    put(&end, settling->members ? settling->members : "");
    if (settling->result) {
        put(&end, ",\"result\":\"");
        put_repeated(&end, 'r', settling->result);
        put(&end, "\"");
    }
    put_span(&end, SPAN("}\n\0"));

    double cpu = process_usage(client.server->pid).cpu_seconds, began = seconds_now();
    cycle_settle(&client, count, start, buffer_span(&end).bytes, settled);
    record_work(settling->label, count, seconds_now() - began,
                process_usage(client.server->pid).cpu_seconds - cpu);
    buffer_free(&end);
    client_stop(&client);
}

SECTION(settling, .place = 61, .flags = INTERNAL | ONCE,
        .title = "Delivering and settling a durable job, 256 in flight") {
    for (size_t i = 0; i < COUNT_OF(settlings); i++)
        time_settling(&settlings[i]);
}
