/* Many kinds of input through each way in, to find one that is far slower than its neighbours. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "library.h"
#include "results.h"
#include "sections.h"
#include "tool.h"

#define USUAL_DIVISOR 10
#define MOST_PROCESSES 100 /* also for libtq, whose connections take several descriptors each */

typedef struct Case {
    const char *label;
    Shape shape;
    size_t clients;  /* if not 1 */
    size_t divisor;  /* of --timers, for the number of requests, if not the usual one */
    size_t at_most;  /* timers at a time: the requests are made in rounds */
    size_t resident; /* times --timers: so many more are pending, and are picked from as well */
    size_t names;    /* heartbeats: only so many timers, which are set again and again */
} Case;

static const Case cases[] = {
    {.label = "plain"},
    {"1,000 timers", .at_most = 1000},
    {"timers pending", .resident = 3},
    {"100 clients", .clients = 100},
    {"10,000 clients", .clients = 10000},
    {"unnamed, by id", .shape = {.unnamed = true}},
    {"255-byte names", .shape = {.name_length = 255}},
    {"whole seconds", .shape = {.notation = AFTER_WHOLE}},
    {"duration strings", .shape = {.notation = AFTER_WORDS}},
    {"Unix times", .shape = {.notation = AT_DECIMAL}},
    {"RFC 3339 times", .shape = {.notation = AT_RFC_3339}},
    {"1 KiB payloads", .shape = {.payload = 1024}},
    {"100 KiB payloads", .shape = {.payload = 102400}, .divisor = 500},
    {"equal deadlines", .shape = {.deadlines = EQUAL, .notation = AT_DECIMAL}},
    {"rising deadlines", .shape = {.deadlines = RISING, .notation = AT_DECIMAL}},
    {"near deadlines, with their events", .shape = {.deadlines = NEAR}, .divisor = 2},
    {"heartbeats: 10,000 names set again", .names = 10000},
    {"repeating", .shape = {.notation = EVERY}},
    {"calendar, 50 zones", .shape = {.notation = CRON}},
    {"one queue, not durable", .shape = {.queues = 1}},
    {"10,000 queues, not durable", .shape = {.queues = 10000}},
    {"one queue, durable", .shape = {.queues = 1, .durable = true}},
    {"10,000 queues, durable", .shape = {.queues = 10000, .durable = true}},
    {"1 KiB payloads, durable", .shape = {.queues = 1, .durable = true, .payload = 1024},
     .divisor = 50},
};

typedef enum Route {
    SOCKET,
    LIBTQ,
    TQCTL,
    ROUTES,
} Route;

/* One way in. tqctl is driven like the socket, through `tqctl raw`. */
typedef struct Way {
    Route route;
    Client client;
    Library library;
    pid_t tools[MOST_PROCESSES];
    double seconds[CANCEL + 1];
    size_t requests[CANCEL + 1];
} Way;

static void way_open(Way *way, Server *server, Shape shape, size_t clients) {
    if (way->route == LIBTQ) {
        library_open(&way->library, server, shape, clients);
    } else if (way->route == SOCKET) {
        way->client = client_open(server, &tqd_form, shape, clients);
    } else {
        way->client = client_new(server, &tqd_form, shape, clients);
        for (size_t i = 0; i < clients; i++)
            way->tools[i] = tool_start_raw(server, &way->client.lanes[i].link);
    }
}

static void way_close(Way *way) {
    for (size_t i = 0; i < MOST_PROCESSES && way->tools[i]; i++)
        process_kill(way->tools[i]);
    if (way->route == LIBTQ)
        library_close(&way->library);
    else
        client_close(&way->client);
}

static double way_run(Way *way, Operation operation, size_t count, Pace pace) {
    return way->route == LIBTQ ? library_run(&way->library, operation, count, pace)
                               : client_run(&way->client, operation, count, pace);
}

static void way_time(Way *way, Operation operation, size_t count) {
    Operation column = operation == REPLACE ? SCHEDULE : operation;
    way->seconds[column] += way_run(way, operation, count, (Pace)ONE_A_LINE);
    way->requests[column] += count;
}

static void run_rounds(Way *way, const Case *test) {
    size_t requests = timers_over(test->divisor ? test->divisor : USUAL_DIVISOR);
    size_t round = test->at_most ? test->at_most : requests;
    if (test->resident || test->names)
        way_run(way, SCHEDULE, test->resident * settings.timers + test->names, (Pace)BATCHES);
    for (size_t done = 0; done < requests; done += round) {
        way_time(way, test->names ? REPLACE : SCHEDULE, round);
        if (test->shape.deadlines == NEAR)
            continue;
        way_time(way, RESCHEDULE, round);
        way_time(way, CANCEL, test->names ? test->names : round);
    }
}

static void run_case(const Case *test, Route route) {
    static const char *const route_names[] = {"socket", "libtq", "tqctl"};
    static const char *const column_names[] = {"set", "move", "cancel"};
    Server server = {.product = TQD, .memory = memory_for((test->resident + 1) * settings.timers)};
    server_start(&server);
    Way way = {.route = route};
    way_open(&way, &server, test->shape, test->clients ? test->clients : 1);
    run_rounds(&way, test);
    way_close(&way);
    server_stop(&server);

    Row *row = test->resident ? row_for(PER_SECOND, (Target){0}, "%s %s",
                                        spoken(test->resident * settings.timers), test->label)
                              : row_for(PER_SECOND, (Target){0}, "%s", test->label);
    for (Operation operation = SCHEDULE; operation <= CANCEL; operation++) {
        char name[32];
        snprintf(name, sizeof name, "%s %s", route_names[route], column_names[operation]);
        if (way.requests[operation])
            record(row, SUBJECT, name, way.requests[operation] / way.seconds[operation]);
    }
}

SECTION(matrix, .place = 90, .flags = INTERNAL | ONCE | GRID,
        .title = "Other inputs, one request a line") {
    for (const Case *test = cases; test < cases + COUNT_OF(cases); test++)
        for (Route route = SOCKET; route < ROUTES; route++)
            if (route == SOCKET || test->clients <= MOST_PROCESSES)
                run_case(test, route);
}
