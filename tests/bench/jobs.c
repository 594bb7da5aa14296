/* What the controls of a queue cost: names that are remembered, a pause, and a limit on the rate.
 */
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
