/* Real load: many clients, each with one request in flight, and with payloads. */
#include <stdio.h>

#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define USUAL_PAYLOAD 200

typedef struct Crowd {
    const char *label;
    size_t clients;
    size_t divisor; /* of --timers, for the number of requests */
    double times;   /* the rate that we aim at, as a multiple of Redis's; 0 for no row of rates */
    size_t payload; /* if not the usual one */
    Habit habit;
} Crowd;

static const Form bare_form = {
    "bare epoll server", BARE_SERVER, put_tqd_request, {{.answer = TQD_OK}}};

static const struct {
    Role role;
    const Form *form;
} entrants[] = {{SUBJECT, &tqd_form}, {BASELINE, &key_expiry_form}, {FLOOR, &bare_form}};

static void serve_crowd(const Crowd *crowd, bool durable, Role role, const Form *form) {
    Shape shape = {.payload = crowd->payload ? crowd->payload : USUAL_PAYLOAD,
                   .queues = 1,
                   .durable = durable};
    Server server = {.product = form->product, .durable = durable};
    server_start(&server);
    Client client = client_open(&server, form, shape, crowd->clients);
    size_t count = timers_over(crowd->divisor);
    client_prepare(&client, SCHEDULE, count, (Pace)ONE_AT_A_TIME);
    client.habit = crowd->habit;

    double cpu = process_usage(server.pid).cpu_seconds;
    double seconds = client_perform(&client);
    cpu = process_usage(server.pid).cpu_seconds - cpu;
    if (crowd->times)
        record(row_for(PER_SECOND, (Target){TIMES_AT_LEAST, crowd->times}, "%s%s",
                       durable ? "durable, " : "", crowd->label),
               role, form->name, count / seconds);
    record(row_for(SECONDS, (Target){TIMES_AT_MOST, 1.5}, "CPU a request: %s%s",
                   durable ? "durable, " : "", crowd->label),
           role, form->name, cpu / count);
    server_stop(&server);
    client_close(&client);
}

/* The bare server has no disk, so it is no floor for durable work. */
static void race_with(const Crowd *crowds, size_t count, bool durable) {
    size_t entrant_count = COUNT_OF(entrants) - durable;
    for (const Crowd *crowd = crowds; crowd < crowds + count; crowd++) {
        for (size_t position = 0; position < entrant_count; position++) {
            size_t i = turn(position, entrant_count);
            if (product_is_wanted(entrants[i].form->product))
                serve_crowd(crowd, durable, entrants[i].role, entrants[i].form);
        }
    }
}

SECTION(crowd, .place = 10, .flags = MAIN, .title = "Many clients, one request in flight each",
        .method = "Each request sets a named timer with a 200-byte payload, in a queue that is "
                  "kept in memory. Redis does `SET PX`. CPU is that of the server and its "
                  "children. The floor is a server that answers without looking at the request.") {
    static const Crowd crowds[] = {{"50 clients", 50, 10, .times = 1.2},
                                   {"1,000 clients", 1000, 10, .times = 1.2}};
    race_with(crowds, COUNT_OF(crowds), false);
}

SECTION(durable_crowd, .place = 11, .flags = MAIN,
        .title = "Many clients, with a sync before each reply",
        .method = "As `crowd`, on a durable queue. Redis has `appendfsync always`.") {
    static const Crowd crowds[] = {
        {"8 clients", 8, 80, .times = 1.3},
        {"50 clients", 50, 20, .times = 1.5},
        {"500 clients", 500, 10, .times = 1.3},
        {"50 clients, 4,000 B", 50, 50, .times = 1.2, .payload = 4000},
        {"50 clients, a new connection each time", 50, 60, .times = 2, .habit.reconnects = true},
    };
    race_with(crowds, COUNT_OF(crowds), true);
}

SECTION(steady, .place = 13, .flags = MAIN, .title = "Processor time at a steady rate",
        .method = "The requests of `crowd` and `durable-crowd`, evenly spaced in time, or from one "
                  "client that sends each as soon as it has the last reply.") {
    static const Crowd in_memory[] = {
        {"1 client at 1,000/s", 1, 4000, .habit.rate = 1000},
        {"1 client at 13,000/s", 1, 300, .habit.rate = 13000},
        {"1 client without a pause", 1, 150, .times = 1},
        {"50 clients at 30,000/s", 50, 120, .habit.rate = 30000},
    };
    static const Crowd durable[] = {
        {"1 client at 1,000/s", 1, 3000, .habit.rate = 1000},
        {"1 client without a pause", 1, 600, .times = 0.8},
        {"50 clients at 10,000/s", 50, 300, .habit.rate = 10000},
    };
    race_with(in_memory, COUNT_OF(in_memory), false);
    race_with(durable, COUNT_OF(durable), true);
}
