/* What pending timers cost while nothing happens: memory, and wake-ups. */
#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define IDLE_SECONDS 3

typedef struct Weighing {
    Role role;
    const Form *form;
    Shape shape;
    Target target;
    const char *label;
} Weighing;

#define BARE .target = {AT_MOST, 72}, .label = "memory a timer, 16-byte name"
#define LADEN                                                                                      \
    .shape = {.payload = 64}, .target = {TIMES_AT_MOST, 1},                                        \
    .label = "memory a timer, with a 64-byte payload"

static const Weighing weighings[] = {
    {SUBJECT, &tqd_form, BARE},
    {BASELINE, &sorted_set_form, BARE},
    {BASELINE, &key_expiry_form, BARE},
    {BASELINE, &beanstalkd_form, BARE},
    {SUBJECT, &tqd_form, LADEN},
    {BASELINE, &sorted_set_form, LADEN},
    {BASELINE, &key_expiry_form, LADEN},
    {SUBJECT, &tqd_form, {.queues = 1, .durable = true}, .label = "memory a durable timer"},
};

/* One a line, so that each timer has a payload of its own. */
static void weigh(const Weighing *weighing) {
    Client client = client_start(weighing->form, weighing->shape, settings.timers);
    double before = process_usage(client.server->pid).resident_bytes;
    client_run(&client, SCHEDULE, settings.timers, (Pace)ONE_A_LINE);
    process_await_rest(client.server->pid);
    double growth = process_usage(client.server->pid).resident_bytes - before;
    record(row_for(BYTES, weighing->target, "%s", weighing->label), weighing->role,
           weighing->form->name, growth / settings.timers);
    client_stop(&client);
}

SECTION(memory, .place = 30, .flags = MAIN | ONCE, .title = "Resident memory",
        .method = "The growth of the resident memory of a server and its children, for each timer. "
                  "Every timer has a different payload. In a sorted set it is the tail of the "
                  "member, which is the cheapest place.") {
    for (size_t i = 0; i < COUNT_OF(weighings); i++)
        if (product_is_wanted(weighings[i].form->product))
            weigh(&weighings[i]);
}

static void watch_idle(const Server *server, double seconds, const char *when) {
    Usage before = process_usage(server->pid);
    sleep_for(seconds);
    Usage after = process_usage(server->pid);
    record(row_for(EVENTS, (Target){AT_MOST, 0}, "wake-ups in %g s, %s", seconds, when), SUBJECT,
           "tqd", after.switches - before.switches);
    record(row_for(SHARE, (Target){AT_MOST, 0}, "share of a core in %g s, %s", seconds, when),
           SUBJECT, "tqd", (after.cpu_seconds - before.cpu_seconds) / seconds);
}

SECTION(idle, .place = 35, .flags = ONCE, .title = "Idle",
        .method = "Context switches and processor time of the daemon and its child, with all the "
                  "timers pending and no watchdog.") {
    Client client = client_start(&tqd_form, (Shape){0}, settings.timers);
    client_load(&client, settings.timers);
    process_await_rest(client.server->pid);
    sleep_for(1);
    watch_idle(client.server, IDLE_SECONDS, "all timers far off");

    link_send(&client.server->control, "{\"op\":\"schedule\",\"after\":0.05}\n");
    link_expect(&client.server->control, TQD_OK);
    link_expect(&client.server->control, TQD_EVENT);
    sleep_for(0.002); /* it has to get back to sleep */
    watch_idle(client.server, 1, "from 2 ms after an expiry");
    client_stop(&client);
}
