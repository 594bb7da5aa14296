/* Handing timers over in bulk: all due at once, and through a durable queue with acknowledgement.
 */
#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define DRAIN_STEP 1000
#define DRAIN_STEP_TEXT "1000"
#define DRAIN_WINDOW 4
#define PREFETCH 256

static Row *mass_expiry_row(void) {
    return row_for(SECONDS, (Target){TIMES_AT_MOST, 0.5}, "%s timers due at once, all delivered",
                   spoken(settings.timers));
}

static void expire_in_tqd(void) {
    Client client = client_start(&tqd_form, (Shape){0}, settings.timers);
    Micros due = client_load_burst(&client, settings.timers);
    client_receive(&client, settings.timers);
    record(mass_expiry_row(), SUBJECT, "tqd", (double)(wall_now() - due) / SECOND);
    expect_count("timers left", server_timers(client.server), 0);
    client_stop(&client);
}

/* Two commands that take the next DRAIN_STEP members. The second one's reply is an integer. */
typedef struct Drain {
    const char *name;
    const char *commands[2][8];
} Drain;

static const Drain drains[] = {
    {"Redis ZPOPMIN", {{"ZPOPMIN", "t", DRAIN_STEP_TEXT}, {"ZCARD", "t"}}},
    {"Redis ZRANGEBYSCORE and ZREMRANGEBYRANK",
     {{"ZRANGEBYSCORE", "t", "0", "+inf", "LIMIT", "0", DRAIN_STEP_TEXT},
      {"ZREMRANGEBYRANK", "t", "0", "999"}}},
};

/* Members are added in the order in which they will leave, which is kindest to the caches. */
static void drain_sorted_set(const Drain *drain) {
    Client client = client_start(&sorted_set_form, (Shape){.deadlines = EQUAL, .in_order = true},
                                 settings.timers);
    client_load(&client, settings.timers);
    for (size_t i = 0; i < timers_over(DRAIN_STEP); i++) {
        put_redis_command(&client.lanes->script, drain->commands[0]);
        put_redis_command(&client.lanes->script, drain->commands[1]);
        lane_end_request(client.lanes);
    }
    Reading reading = {
        .answer = SPAN(":"), .refusal = product_refusal(REDIS), .expiry = SPAN(NAME_PREFIX)};
    Outcome outcome = drive(client.lanes, 1, DRAIN_WINDOW, &reading);
    expect_count("members drained", outcome.expiries, settings.timers);
    expect_count("members left", server_timers(client.server), 0);
    record(mass_expiry_row(), BASELINE, drain->name, outcome.seconds);
    client_stop(&client);
}

void measure_mass_expiry(void) {
    for (size_t i = 0; i <= COUNT_OF(drains); i++) {
        size_t entrant = turn(i, COUNT_OF(drains) + 1);
        if (entrant == 0)
            expire_in_tqd();
        else if (product_is_wanted(REDIS))
            drain_sorted_set(&drains[entrant - 1]);
    }
}

/* How a worker asks for deliveries and settles each of them, one a line. */
typedef struct Worker {
    Role role;
    const Form *form;
    size_t divisor;
    const char *opening;
    const char *ask; /* once for each delivery, where a server has no prefetch of its own */
    const char *delivery;
    const char *handle; /* comes before the number with which a delivery is settled */
    const char *ack_start;
    const char *ack_end;
    const char *settled;
} Worker;

static const Worker workers[] = {
    {SUBJECT, &tqd_form, 1, "{\"op\":\"subscribe\",\"queue\":\"q0\",\"prefetch\":256}\n", "",
     TQD_EVENT, "\"receipt\":", "{\"op\":\"ack\",\"receipt\":", "}\n", TQD_OK ",\"acked\":1"},
    {BASELINE, &beanstalkd_form, 200, "", "reserve\r\n", "RESERVED ", "RESERVED ", "delete ",
     "\r\n", "DELETED"},
};

static double consume(Link *link, const Worker *worker, size_t count) {
    Span delivery = span_of(worker->delivery), confirmation = span_of(worker->settled);
    Span refusal = product_refusal(worker->form->product);
    Buffer out = {0};
    size_t asked = 0, delivered = 0, settled = 0;
    double start = seconds_now();
    put(&out, worker->opening);
    while (settled < count) {
        for (; asked < count && asked < delivered + PREFETCH; asked++)
            put(&out, worker->ask);
        link_write(link, buffer_span(&out));
        buffer_consume(&out, buffer_length(&out));
        link_fill(link);
        for (Span line; link_take_line(link, &line);) {
            if (span_starts_with(line, delivery)) {
                put(&out, worker->ack_start);
                put_number(&out, number_after(line, worker->handle), 1);
                put(&out, worker->ack_end);
                delivered++;
            } else if (span_starts_with(line, refusal)) {
                fail_on_line(line);
            }
            settled += span_starts_with(line, confirmation);
        }
    }
    buffer_free(&out);
    expect_count("deliveries", delivered, count);
    return seconds_now() - start;
}

static void run_cycle(const Worker *worker) {
    size_t count = timers_over(worker->divisor);
    Client client =
        client_start(worker->form, (Shape){.deadlines = NOW, .queues = 1, .durable = true}, count);
    double seconds = client_run(&client, SCHEDULE, count, (Pace)ONE_A_LINE);
    seconds += consume(&client.lanes->link, worker, count);
    expect_count("timers left", server_timers(client.server), 0);
    record(row_for(PER_SECOND, (Target){TIMES_AT_LEAST, 10}, "durable schedule, deliver and ack"),
           worker->role, worker->form->name, count / seconds);
    client_stop(&client);
}

void measure_cycle(void) {
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        const Worker *worker = &workers[turn(i, COUNT_OF(workers))];
        if (product_is_wanted(worker->form->product))
            run_cycle(worker);
    }
}
